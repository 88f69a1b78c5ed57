#pragma once

#include <functional>

namespace weft {

/// A derivative found by finite differences.
struct Slope {
  double value = 0;
  /// How far rounding alone could have moved it.
  double noise = 0;
  /// An estimate of the rest of its error.
  double error = 0;
  /// The slope to the right less the slope to the left. It vanishes where the function is smooth.
  double jump = 0;
};

/// The derivative of `f` at 0, by extrapolated central differences (Richardson). It tries steps
/// from a thousandth of `scale` down, and keeps the one with the least error.
Slope slope_at_zero(const std::function<double(double)>& f, double scale);

}  // namespace weft
