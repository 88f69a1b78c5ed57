#pragma once

#include <weft/graph/type.hpp>

namespace weft {

/// C[i, j] = sum over k of term(A[i, k], B[k, j]), with C dense and row-major.
struct ProductLayout {
  Index rows = 0;
  Index columns = 0;
  Index depth = 0;
  /// A[i, k] is at i * a_row_step + k * a_depth_step. One of the two steps is 1.
  Index a_row_step = 0;
  Index a_depth_step = 1;
  /// Whether B is stored as columns by depth.
  bool b_transposed = false;
};

enum class Term : std::uint8_t { product, squared_difference };

using ProductFunction = void (*)(const ProductLayout& layout, const void* a, const void* b,
                                 void* c);

/// The fastest loop for this layout on the current instruction set.
ProductFunction product_function(const ProductLayout& layout, Term term, DType dtype);

}  // namespace weft
