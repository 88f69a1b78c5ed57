#pragma once

#include <weft/models/prepare/schema.hpp>

namespace weft {

/// The JSON that docs/model-files.md describes.
std::string schema_to_json(const Schema& schema);
Schema schema_from_json(const std::string& text);

/// Keeps a table's preparation beside the weights of a graph of your own.
void save_schema(const Schema& schema, const std::string& path);
/// Reads such a file, or a model's.
Schema load_schema(const std::string& path);

}  // namespace weft
