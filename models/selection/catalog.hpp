#pragma once

#include <string>
#include <vector>

namespace weft {

/// The names that `Model::make` takes.
std::vector<std::string> model_kinds();

}  // namespace weft
