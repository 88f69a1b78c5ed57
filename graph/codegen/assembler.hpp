#pragma once

#include <weft/graph/codegen/code.hpp>

namespace weft::codegen {

/// A routine of generated code. `pointers` and `scratch` are those of Operands.
using Entry = void (*)(void* const* pointers, std::byte* scratch, const std::byte* pool);

/// Turns routines into machine code, which works wherever it is copied to.
class Assembler {
 public:
  struct Routine {
    /// Where its Entry is among the `bytes`.
    Index offset = 0;
    Index scratch_bytes = 0;
  };

  virtual ~Assembler() = default;

  [[nodiscard]] virtual Target target() const = 0;
  /// Adds a routine that has `scratch_bytes` in use. Spilled values go after those.
  virtual Routine add(const std::vector<Instruction>& routine, Index scratch_bytes) = 0;
  [[nodiscard]] virtual std::span<const std::byte> bytes() = 0;
};

}  // namespace weft::codegen
