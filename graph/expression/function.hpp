#pragma once

#include <weft/graph/type.hpp>

#include <array>
#include <span>

namespace weft::codegen {
class Code;
using Id = int;
}  // namespace weft::codegen

namespace weft::expression {

inline constexpr std::size_t max_arguments = 3;

/// A dense result of rows by columns, and how each argument moves along with it, in elements.
struct MapLayout {
  Index rows = 1;
  Index columns = 1;
  std::array<Index, max_arguments> row_steps{};
  /// Each is 1, or 0 for an argument that has one element for a whole row.
  std::array<Index, max_arguments> column_steps{};
};

/// `pointers` holds the result, then each argument.
using MapLoop = void (*)(const MapLayout& layout, void* const* pointers);

/// A function of one element from each argument, in the two forms that back ends need. Both come
/// from one template; see ops/define.hpp.
struct Function {
  /// Its loop for the instruction set in use, or null if it does not take this type.
  MapLoop (*loop)(DType dtype) = nullptr;
  /// Appends its instructions to generated code.
  codegen::Id (*record)(codegen::Code& code, std::span<const codegen::Id> arguments) = nullptr;
  /// Nanoseconds an element, in f32 with AVX-512.
  double cost = 0;
  /// Whether it is a division or a square root, for which processors have one slow unit.
  bool is_for_the_divider = false;
};

}  // namespace weft::expression
