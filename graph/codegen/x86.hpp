#pragma once

#include <weft/graph/codegen/assembler.hpp>

#include <memory>

namespace weft::codegen {

/// For AVX-512 if vectors have 64 bytes, and for AVX2 if they have 32. Null in a build without
/// Xbyak.
std::unique_ptr<Assembler> x86_assembler(Index vector_bytes, Pool& pool);

}  // namespace weft::codegen
