#include <weft/autodiff/check/slope.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace weft {
namespace {

/// The rounding error that we allow a whole graph, in units of the last place of its result.
constexpr double rounding = 32 * std::numeric_limits<double>::epsilon();

Slope slope_with_step(const std::function<double(double)>& f, double at_zero, double step) {
  struct Differences {
    double central;
    double forward_less_backward;
  };
  double largest = std::abs(at_zero);
  const auto differences = [&](double h) {
    const double right = f(h);
    const double left = f(-h);
    largest = std::max({largest, std::abs(right), std::abs(left)});
    return Differences{(right - left) / (2 * h), (right + left - 2 * at_zero) / h};
  };
  const Differences coarse = differences(step);
  const Differences middle = differences(step / 2);
  const Differences fine = differences(step / 4);
  const double rough = (4 * middle.central - coarse.central) / 3;
  const double better = (4 * fine.central - middle.central) / 3;
  return {.value = better,
          .noise = 4 * rounding * largest / step,
          .error = std::abs(better - rough),
          .jump = 2 * fine.forward_less_backward - middle.forward_less_backward};
}

double uncertainty(const Slope& slope) {
  const double total = slope.noise + slope.error + std::abs(slope.jump);
  return std::isnan(total) ? std::numeric_limits<double>::infinity() : total;
}

}  // namespace

Slope slope_at_zero(const std::function<double(double)>& f, double scale) {
  const double at_zero = f(0);
  // A power of two, so that adding it to a number seldom rounds.
  double step = std::ldexp(1.0, std::ilogb(scale) - 10);
  Slope best = slope_with_step(f, at_zero, step);
  for (int attempt = 0;
       attempt < 5 && !(uncertainty(best) <= 16 * best.noise + 1e-9 * std::abs(best.value));
       ++attempt) {
    step /= 16;
    const Slope next = slope_with_step(f, at_zero, step);
    if (uncertainty(next) < uncertainty(best) || std::isinf(uncertainty(best))) best = next;
  }
  return best;
}

}  // namespace weft
