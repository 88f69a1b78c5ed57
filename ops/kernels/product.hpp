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
  /// Whether B is stored column by column, and if so, how far apart those start.
  bool b_transposed = false;
  Index b_column_step = depth;
};

enum class Term : std::uint8_t {
  product,              ///< a b.
  squared_difference,   ///< (a - b)^2.
  weighted_difference,  ///< a (X[i, j] - b), which is the gradient of the one before.
};

struct ProductOperands {
  const void* a;
  const void* b;
  /// Laid out as C is. For a term without X, it is C.
  const void* x;
  void* c;
  std::byte* scratch;
};

using ProductFunction = void (*)(const ProductLayout& layout, const ProductOperands& operands);

struct ProductLoop {
  ProductFunction function;
  Index scratch_bytes = 0;
};

/// The fastest loop for this layout on the current instruction set.
ProductLoop product_loop(const ProductLayout& layout, Term term, DType dtype);

}  // namespace weft
