#pragma once

#include <weft/models/prepare/schema.hpp>

namespace weft {

/// Keeps a table's preparation beside the weights of a graph of your own.
void save_schema(const Schema& schema, const std::string& path);
/// Reads such a file, or a model's.
Schema load_schema(const std::string& path);

}  // namespace weft
