#pragma once

// The reflections and rotations that most of the time of a decomposition goes into. Unlike Eigen's
// loops, they have the same bits at any width of vector.

#include <weft/graph/kernels/order.hpp>

namespace weft {

/// The length of a column here is a multiple of this. The rows that are added hold zeros.
inline constexpr Index column_unit = ways_of(DType::f64);

/// Some columns of a matrix, which start `step` apart.
struct Columns {
  double* first = nullptr;
  Index length = 0;
  Index count = 0;
  Index step = length;
};

struct OrthogonalLoops {
  /// Takes factor v (v . x) from each column x.
  void (*reflect)(const double* v, double factor, const Columns& columns);
  /// Rotates a symmetric tridiagonal T until it is diagonal, and Q with it, so that Q T Q^T stays
  /// what it was. The largest element of that must be about 1.
  void (*diagonalize)(double* diagonal, double* beside, const Columns& q);
};

OrthogonalLoops orthogonal_loops();

}  // namespace weft
