#pragma once

#include <weft/models/prepare/schema.hpp>

namespace weft {

/// The JSON that docs/model-files.md describes.
std::string schema_to_json(const Schema& schema);

Schema schema_from_json(const std::string& text);

}  // namespace weft
