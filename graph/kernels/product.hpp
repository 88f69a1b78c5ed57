#pragma once

#include <weft/graph/type.hpp>

namespace weft {

/// A panel of B this deep stays in L1 while the rows of A pass over it.
inline constexpr Index max_panel_depth = 128;

/// C[i, j] = sum over k of summand(A[i, k], B[k, j]), with C dense and row-major.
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
  /// Whether each sum is taken as one along a row is (see order.hpp), which needs the rows of A and
  /// the columns of B to be dense. Otherwise it is a chain from -0 for each panel of the depth.
  bool by_dots = false;
  /// If not 0, the depth of a panel, for a B that is not transposed. The sums of a small product on
  /// one row would otherwise wait for each other.
  Index short_panel = 0;

  bool operator==(const ProductLayout&) const = default;
};

enum class Summand : std::uint8_t {
  product,              ///< a b.
  squared_difference,   ///< (a - b)^2.
  weighted_difference,  ///< a (X[i, j] - b), which is the gradient of the one before.
};

struct ProductOperands {
  const void* a;
  const void* b;
  /// Laid out as C is. For a summand without X, it is C.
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
ProductLoop product_loop(const ProductLayout& layout, Summand summand, DType dtype);

}  // namespace weft
