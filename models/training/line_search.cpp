#include <weft/graph/error.hpp>
#include <weft/models/training/line_search.hpp>

#include <algorithm>
#include <cmath>

namespace weft::detail {
namespace {

constexpr double unknown = std::numeric_limits<double>::infinity();

/// The constants of the Wolfe conditions (Nocedal and Wright 2006, section 3.1).
constexpr double sufficient_decrease = 1e-4;
constexpr double curvature_condition = 0.9;

/// The longest step that is known to be too short, and the shortest that is too long.
struct Bracket {
  LinePoint low;
  LinePoint high{unknown, unknown};
  /// Doubles with each blind guess, so that any scale is reached in a few trials.
  double growth = 2;

  double next() {
    if (high.distance == unknown) {
      growth *= 2;
      return low.distance * growth;
    }
    if (low.distance > 0) return std::sqrt(low.distance) * std::sqrt(high.distance);
    // The lowest point of the parabola through what is known.
    const double fall = -*low.slope * high.distance;
    const double share = fall / (2 * (high.loss - low.loss + fall));
    growth *= 2;
    const double least_share = 1 / growth;
    return high.distance * (share > least_share ? std::min(share, 0.5) : least_share);
  }
  [[nodiscard]] bool is_narrow() const { return high.distance < 1.1 * low.distance; }
};

/// Where the loss is too coarse to show a step, the slopes tell (Hager and Zhang 2005).
bool has_sufficient_decrease(const LinePoint& start, const LinePoint& point, double noise) {
  const double expected = -*start.slope * point.distance;
  if (expected <= 4 * noise && std::abs(point.loss - start.loss) <= noise)
    return *point.slope <= -0.8 * *start.slope;
  return point.loss < start.loss && point.loss <= start.loss - sufficient_decrease * expected;
}

}  // namespace

std::optional<LinePoint> LineSearch::operator()(const std::function<LinePoint(double)>& evaluate_at,
                                                const LinePoint& start) const {
  const auto attempt = [&](double distance) {
    try {
      const LinePoint point = evaluate_at(distance);
      if (std::isfinite(point.loss) && std::isfinite(point.slope.value_or(0))) return point;
    } catch (const Error&) {
      if (!survives_errors) throw;
    }
    return LinePoint{distance, unknown};
  };

  const double noise = rounding * std::abs(start.loss);
  const bool is_downhill = !start.slope || (*start.slope < 0 && std::isfinite(*start.slope));
  Bracket bracket{start};
  double distance = 1;
  for (int trial = 0; is_downhill && trial < most_trials && distance > 0 && !bracket.is_narrow();
       ++trial) {
    const LinePoint point = attempt(distance);
    if (start.slope) {
      const bool falls = has_sufficient_decrease(start, point, noise);
      if (falls && *point.slope >= curvature_condition * *start.slope) return point;
      if (falls) {
        bracket.low = point;
      } else {
        bracket.high = point;
      }
      distance = bracket.next();
    } else {
      if (point.loss <= start.loss) return point;
      if (point.loss - start.loss < noise) break;
      distance *= shrink;
    }
  }
  if (bracket.low.loss < start.loss) return evaluate_at(bracket.low.distance);
  evaluate_at(0);
  return std::nullopt;
}

}  // namespace weft::detail
