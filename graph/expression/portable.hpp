#pragma once

#include <weft/graph/expression/expression.hpp>
#include <weft/graph/kernel.hpp>
#include <weft/graph/tensor.hpp>

namespace weft::expression {

/// A kernel, and the `Operands::scratch` that it needs.
struct Compiled {
  Kernel kernel;
  Index scratch_bytes = 0;
};

/// The portable back end. It runs on any processor, and generated code is tested against it.
Compiled compile_portably(const Expression& terms);

/// Where the kernel's pointer to an input or an output stands, counted from `Operands::pointers`.
inline Index slot_of_input(std::size_t number) { return static_cast<Index>(number) + 1; }
inline Index slot_of_output(std::size_t number) { return -static_cast<Index>(number); }

/// The elements of a term that is a Number or Positions. A number is there only once.
Tensor table_of(const Term& term);

}  // namespace weft::expression
