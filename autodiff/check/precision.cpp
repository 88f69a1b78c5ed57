#include <weft/autodiff/check/differences.hpp>
#include <weft/autodiff/check/precision.hpp>
#include <weft/autodiff/check/probe.hpp>
#include <weft/graph/transform.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

/// What counts as far: some 100,000 times f32's rounding.
constexpr double far = 0.02;
/// The length of a small move, as a share of an entry or of 1.
constexpr double nudge = 1e-3;
/// Double rounds too: under this share of the loss, it cannot tell a gradient from 0.
constexpr double rounding_of_double = 1e-14;

double distance(double a, double b) {
  return std::isnan(a - b) ? std::numeric_limits<double>::infinity() : std::abs(a - b);
}

double largest_distance(const std::vector<double>& a, const std::vector<double>& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) largest = std::max(largest, distance(a[i], b[i]));
  return largest;
}

/// How much the gradient changes over a small move; 0 if that leaves the function's domain.
double sensitivity(Probe& probe, const Value& x, const Value& gradient,
                   const std::vector<double>& here, std::uint64_t seed) {
  const std::vector<double> point = probe.evaluate(x).to_vector<double>();
  Random random = Random(seed).split("precision");
  for (std::size_t i = 0; i < point.size(); ++i)
    probe.offset(x)[i] = nudge * std::max(std::abs(point[i]), 1.0) * random.uniform(0.5, 1);
  try {
    const double change = largest_distance(probe.evaluate(gradient).to_vector<double>(), here);
    return std::isfinite(change) ? change : 0;
  } catch (const Error&) {
    return 0;
  }
}

}  // namespace

std::optional<Finding> check_precision(const Value& loss, const Value& x, const Value& gradient,
                                       const Feeds& feeds, const CheckOptions& options) {
  const auto is_single = [](const Value& node) { return node.dtype() == DType::f32; };
  if (std::ranges::none_of(ancestors(x.graph(), {gradient}), is_single)) return std::nullopt;

  Finding finding{.subject = fmt::format("the gradient by {} in f32", x.label()),
                  .verdict = Verdict::wrong};
  std::vector<double> own;
  try {
    Probe as_built({gradient}, {}, feeds, options.training, Probe::Precision::as_built);
    own = as_built.evaluate(gradient).to_vector<double>();
  } catch (const Error& error) {
    finding.detail = fmt::format("it is right in double, but {}", error.what());
    return finding;
  }
  Probe probe({loss, gradient}, {x}, feeds, options.training);
  const double level = std::abs(probe.evaluate(loss).item());
  const std::vector<double> exact = probe.evaluate(gradient).to_vector<double>();
  const double largest = largest_distance(exact, std::vector<double>(exact.size()));
  const double change = sensitivity(probe, x, gradient, exact, options.seed);

  // Near a minimum, or where it is 0 by symmetry, a gradient is only what is left of its terms.
  const double error = largest_distance(own, exact);
  if (largest + change < error && error <= 1e-5 * std::max(level, 1.0)) return std::nullopt;
  const double floor =
      far * change + 1e-5 * std::sqrt(level * change / nudge) + rounding_of_double * level + 1e-30;

  double widest = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    const double gap = distance(own[i], exact[i]);
    if (gap <= far * std::max(std::abs(exact[i]), 0.01 * largest) + floor || gap <= widest)
      continue;
    widest = gap;
    finding.entry = static_cast<Index>(i);
  }
  if (finding.entry < 0) return std::nullopt;
  finding.claimed = own[finding.entry];
  finding.expected = exact[finding.entry];
  finding.detail = fmt::format(
      "entry {} is {:.7g}, but {:.7g} in double; the formula is right, but it cancels or overflows "
      "in f32, so rewrite it or compute in f64",
      entry_to_string(finding.entry, probe.shape_of(x)), finding.claimed, finding.expected);
  return finding;
}

}  // namespace weft
