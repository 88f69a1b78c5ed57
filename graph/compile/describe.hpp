#pragma once

#include <weft/graph/compile/plan.hpp>

namespace weft::compiler {

/// What a kernel computes. A region has a formula for each result that is stored, named or read
/// twice.
std::vector<std::string> describe(const BoundKernel& kernel);

}  // namespace weft::compiler
