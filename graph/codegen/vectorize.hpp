#pragma once

#include <weft/graph/codegen/sweeps.hpp>

namespace weft::codegen {

/// The instructions that run the sweeps with registers of `vector_bytes`.
std::vector<Instruction> vectorize(const Sweeps& sweeps, Index vector_bytes, Pool& pool);

}  // namespace weft::codegen
