#pragma once

// What means and variances share, along however many axes.

#include <weft/graph/graph.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/identity.hpp>
#include <weft/ops/select.hpp>

namespace weft {

/// What `statistic` makes of `x`. An i32 goes through f64, which holds it exactly, and the result
/// has the graph's type.
template <class Statistic>
Value in_floats(const Value& x, const Statistic& statistic) {
  return is_float(x.dtype()) ? statistic(x)
                             : cast(statistic(cast(x, DType::f64)), x.graph().dtype());
}

/// The second pass takes off what rounding left of the mean (Chan, Golub and LeVeque 1983). It
/// would take off any constant, so the first has no part in the gradient.
template <class Mean>
Value less_its_mean(const Value& x, const Mean& mean_of) {
  const Value rough = x - stop_gradient(mean_of(x));
  return rough - mean_of(rough);
}

/// The variance, from deviations about a rough mean, in one more pass over them.
template <class Mean>
Value variance_about(const Value& deviations, const Mean& mean_of) {
  const Value difference = mean_of(square(deviations)) - square(mean_of(deviations));
  return where(difference < 0, 0, difference);
}

}  // namespace weft
