#pragma once

#include <weft/graph/codegen/sweeps.hpp>

namespace weft::codegen {

/// The instructions that run the sweeps.
std::vector<Instruction> vectorize(const Sweeps& sweeps, const Target& target, Pool& pool);

}  // namespace weft::codegen
