// The implicit QR algorithm with Wilkinson's shift. Most of the time of an eigendecomposition goes
// here. A rotation sums nothing across lanes, so unlike Eigen's loops it can use any width of
// vector with the same bits.

#include <weft/graph/kernels/tridiagonal.hpp>

#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weft/graph/kernels/tridiagonal.cpp"
#include <hwy/foreach_target.h>
// Read once for each target, so after foreach_target.h.
#include <weft/graph/kernels/simd.hpp>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

constexpr double precision = std::numeric_limits<double>::epsilon();
/// A square under this counts as 0, well before it would lose digits.
constexpr double least_square = 1e-280;

/// Turns a column and the next.
HWY_INLINE void rotate_columns(double* left, Index size, double cosine, double sine) {
  for (Index i = 0; i < size; i += lanes<double>) {
    const Part<double> part(size - i);
    const Vector<double> a = part.load(left + i);
    const Vector<double> b = part.load(left + size + i);
    part.store(splat(cosine) * a + splat(sine) * b, left + i);
    part.store(splat(cosine) * b - splat(sine) * a, left + size + i);
  }
}

/// One step on the rows from `first` to `last`. The first rotation is that of the shifted matrix,
/// and each of the others takes out the element that the one before has pushed outside the band.
void sweep(const Tridiagonal& matrix, Index first, Index last) {
  const auto [size, diagonal, beside, vectors] = matrix;
  const double half_gap = (diagonal[last - 1] - diagonal[last]) / 2;
  const double coupling = beside[last - 1] * beside[last - 1];
  const double shift =
      diagonal[last] -
      coupling / (half_gap + std::copysign(std::sqrt(half_gap * half_gap + coupling), half_gap));
  double inside = diagonal[first] - shift;
  double outside = beside[first];
  for (Index k = first; k < last; ++k) {
    const double square = inside * inside + outside * outside;
    if (square < least_square) return;
    const double length = std::sqrt(square);
    const double cosine = inside / length;
    const double sine = outside / length;
    if (k > first) beside[k - 1] = length;
    const double turn = sine * (diagonal[k + 1] - diagonal[k]) + 2 * cosine * beside[k];
    diagonal[k] += sine * turn;
    diagonal[k + 1] -= sine * turn;
    inside = beside[k] = cosine * turn - beside[k];
    if (k + 1 < last) {
      outside = sine * beside[k + 1];
      beside[k + 1] *= cosine;
    }
    rotate_columns(vectors + k * size, size, cosine, sine);
  }
}

void diagonalize(const Tridiagonal& matrix) {
  int sweeps = 0;
  // An element is judged by its neighbours, so that small eigenvalues keep their digits. If that is
  // slow to come, it is judged by the whole, and then ever more mildly, so that the loop must end.
  const auto is_negligible = [&](Index i) {
    const double scale = std::abs(matrix.diagonal[i] * matrix.diagonal[i + 1]) +
                         (sweeps < 30 ? 0 : std::ldexp(1.0, sweeps - 30));
    return matrix.beside[i] * matrix.beside[i] <= precision * precision * scale + least_square;
  };
  for (Index last = matrix.size - 1; last > 0;) {
    Index first = last;
    while (first > 0 && !is_negligible(first - 1)) --first;
    if (first > 0) matrix.beside[first - 1] = 0;
    if (first == last) {
      --last;
      sweeps = 0;
    } else {
      sweep(matrix, first, last);
      ++sweeps;
    }
  }
}

DiagonalizeFunction choose_diagonalization() { return diagonalize; }

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

HWY_EXPORT(choose_diagonalization);

DiagonalizeFunction diagonalize_function() {
  return HWY_DYNAMIC_DISPATCH(choose_diagonalization)();
}

}  // namespace weft
#endif
