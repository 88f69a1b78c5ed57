#pragma once

#include <functional>
#include <limits>
#include <optional>

namespace weft::detail {

/// A point on a line: the loss, and its slope along the line if that is known.
struct LinePoint {
  double distance = 0;
  double loss = 0;
  std::optional<double> slope{};
};

struct LineSearch {
  /// The share of the loss that may be rounding.
  double rounding = 1e-9;
  int most_trials = 60;
  /// Without slopes, what a step that is too long is multiplied by.
  double shrink = 0.5;
  /// Whether a trial that throws an Error is a step too long. Ranks could not agree on that.
  bool survives_errors = true;

  /// Looks for a better point than `start`, from a distance of 1 on. `evaluate_at` moves to a
  /// distance and measures there; it is left at the result, or at 0 if there is none. A trial that
  /// throws or is not finite is a step too long.
  ///
  /// With slopes, the result meets the weak Wolfe conditions if any point tried does. Without them,
  /// it is the first that is no worse than the start.
  std::optional<LinePoint> operator()(const std::function<LinePoint(double)>& evaluate_at,
                                      const LinePoint& start) const;
};

}  // namespace weft::detail
