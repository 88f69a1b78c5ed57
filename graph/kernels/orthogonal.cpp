#include <weft/graph/kernels/orthogonal.hpp>

#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weft/graph/kernels/orthogonal.cpp"
#include <hwy/foreach_target.h>
// Read once for each target, so after foreach_target.h.
#include <weft/graph/kernels/simd.hpp>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

constexpr double precision = std::numeric_limits<double>::epsilon();
/// A square under this counts as 0, well before it would lose digits.
constexpr double least_square = 1e-280;

void reflect(const double* v, double factor, const Columns& columns) {
  const auto [first, length, count, step] = columns;
  for (double* x = first; x != first + count * step; x += step) {
    Ways<double> sums;
    for (Index i = 0; i < length; i += column_unit) {
      WEFT_UNROLL for (Index j = 0; j < vectors_of_ways<double>; ++j) {
        const Index row = i + j * lanes<double>;
        sums[j] = hn::MulAdd(load(v + row), load(x + row), sums[j]);
      }
    }
    const Vector<double> share = splat(factor * sum_of_lanes(Tag<double>(), sums.in_one_vector()));
    for (Index i = 0; i < length; i += lanes<double>)
      store(hn::NegMulAdd(share, load(v + i), load(x + i)), x + i);
  }
}

HWY_INLINE void rotate_pair(double* left, double* right, Index length, double cosine, double sine) {
  for (Index i = 0; i < length; i += lanes<double>) {
    const Vector<double> a = load(left + i);
    const Vector<double> b = load(right + i);
    store(hn::MulAdd(splat(sine), b, splat(cosine) * a), left + i);
    store(hn::NegMulAdd(splat(sine), a, splat(cosine) * b), right + i);
  }
}

/// An implicit QR step with Wilkinson's shift, on the rows from `first` to `last`. The first
/// rotation is that of the shifted matrix, and each of the others takes out the element that the
/// one before has pushed outside the band.
void sweep(double* diagonal, double* beside, Columns q, Index first, Index last) {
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
    rotate_pair(q.first + k * q.step, q.first + (k + 1) * q.step, q.length, cosine, sine);
  }
}

void diagonalize(double* diagonal, double* beside, const Columns& q) {
  int sweeps = 0;
  // An element is judged by its neighbours, so that small eigenvalues keep their digits. If that is
  // slow to come, it is judged by the whole, and then ever more mildly, so that the loop must end.
  const auto is_negligible = [&](Index i) {
    const double scale =
        std::abs(diagonal[i] * diagonal[i + 1]) + (sweeps < 30 ? 0 : std::ldexp(1.0, sweeps - 30));
    return beside[i] * beside[i] <= precision * precision * scale + least_square;
  };
  for (Index last = q.count - 1; last > 0;) {
    Index first = last;
    while (first > 0 && !is_negligible(first - 1)) --first;
    if (first > 0) beside[first - 1] = 0;
    if (first == last) {
      --last;
      sweeps = 0;
    } else {
      sweep(diagonal, beside, q, first, last);
      ++sweeps;
    }
  }
}

OrthogonalLoops choose_orthogonal_loops() { return {reflect, diagonalize}; }

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

HWY_EXPORT(choose_orthogonal_loops);

OrthogonalLoops orthogonal_loops() { return HWY_DYNAMIC_DISPATCH(choose_orthogonal_loops)(); }

}  // namespace weft
#endif
