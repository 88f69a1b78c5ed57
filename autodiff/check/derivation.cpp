#include <weft/autodiff/check/derivation.hpp>
#include <weft/autodiff/check/differences.hpp>
#include <weft/autodiff/check/gradient.hpp>
#include <weft/autodiff/grad.hpp>
#include <weft/graph/call_site.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace weft {
namespace {

using Numbers = std::vector<double>;

double dot(const Numbers& a, const Numbers& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// |claimed - factor truth| / |factor truth|.
double relative_gap(const Numbers& claimed, const Numbers& truth, double factor = 1) {
  double squares = 0;
  for (std::size_t i = 0; i < truth.size(); ++i)
    squares += std::pow(claimed[i] - factor * truth[i], 2);
  return squares == 0 ? 0 : std::sqrt(squares / dot(truth, truth)) / std::abs(factor);
}

Numbers transposed(const Numbers& matrix, Index rows, Index columns) {
  Numbers result(matrix.size());
  for (Index i = 0; i < rows * columns; ++i) result[i % columns * rows + i / columns] = matrix[i];
  return result;
}

/// In words, the one factor that turns the truth into the claim: empty if it is 1.
std::optional<std::string> describe_factor(const Numbers& claimed, const Numbers& truth,
                                           Index rows) {
  const double factor = dot(claimed, truth) / dot(truth, truth);
  if (factor == 0 || !(relative_gap(claimed, truth, factor) < 1e-5)) return std::nullopt;
  const auto is_near = [&](double size) { return std::abs(std::abs(factor) / size - 1) < 1e-5; };
  std::string words = factor < 0 ? "has the wrong sign" : "";
  if (is_near(1)) return words;
  words += fmt::format("{}is off by a constant factor of {:.6g}", factor < 0 ? " and " : "",
                       std::abs(factor));
  if (is_near(static_cast<double>(rows)))
    words += ", the number of rows: it sums where the loss averages";
  if (is_near(1 / static_cast<double>(rows)))
    words += ", one over the number of rows: it averages where the loss sums";
  return words;
}

/// In words, the slip that turns the gradient into the claim: a sign, a factor or a transposition.
std::optional<std::string> describe_slip(const Tensor& claim, const Tensor& gradient, Index rows) {
  if (claim.size() != gradient.size()) return std::nullopt;
  const Shape& shape = gradient.shape();
  const Numbers claimed = claim.to_vector<double>();
  const Numbers truth = gradient.to_vector<double>();
  const auto plain = describe_factor(claimed, truth, rows);
  if (shape.rank() == 2) {
    const auto words = describe_factor(claimed, transposed(truth, shape[0], shape[1]), rows);
    const bool flipped = claim.shape() != shape && claim.shape() == Shape{shape[1], shape[0]};
    if (words && (flipped || !plain))
      return "it is transposed" + (words->empty() ? "" : ", and " + *words);
  }
  if (claim.shape() != shape || !plain || plain->empty()) return std::nullopt;
  return "it " + *plain;
}

/// At one point, any two numbers differ by some factor. So a slip is named only if it is the same a
/// fair way off.
bool slips_alike_elsewhere(Probe& probe, const Value& x, const std::string& slip,
                           const std::function<std::optional<std::string>()>& describe) {
  const Numbers point = probe.evaluate(x).to_vector<double>();
  const std::span<double> offset = probe.offset(x);
  Random random;
  bool alike = false;
  for (const double reach : {0.2, -0.2}) {  // One side may be outside the function's domain.
    for (std::size_t i = 0; i < point.size(); ++i)
      offset[i] = reach * random.uniform(0.5, 1) * (point[i] == 0 ? 1 : point[i]);
    try {
      alike = alike || describe() == slip;
    } catch (const Error&) {
      continue;
    }
  }
  std::ranges::fill(offset, 0.0);
  return alike;
}

std::string describe_gap(const Tensor& claim, const Tensor& gradient) {
  if (claim.shape() != gradient.shape())
    return fmt::format("it has shape {} instead of {}", claim.shape(), gradient.shape());
  const Numbers claimed = claim.to_vector<double>();
  const Numbers truth = gradient.to_vector<double>();
  if (dot(truth, truth) == 0) return "the gradient is zero here, but the formula is not";
  if (dot(claimed, claimed) == 0) return "it is zero, but the gradient is not";
  const double cosine = dot(claimed, truth) / std::sqrt(dot(claimed, claimed) * dot(truth, truth));
  return fmt::format("it is {:.3g}% off, at a cosine of {:.3f} to the gradient",
                     100 * relative_gap(claimed, truth), cosine);
}

Report check(const Value& loss, const Value& x, std::vector<Value> observed, const Claim& claim,
             const Feeds& feeds, const CheckOptions& options) {
  Report report = check_gradient(loss, {x}, feeds, options);
  const Value gradient = grad(loss, x);
  observed.insert(observed.end(), {loss, gradient});
  Probe probe(observed, {x}, feeds, options.training);
  probe.freeze_stopped_values();
  const Tensor claimed = claim(probe);
  const Tensor automatic = probe.evaluate(gradient);

  Finding finding{.verdict = Verdict::wrong};
  if (claimed.shape() == automatic.shape())
    finding = compare_with_differences(probe, loss, x, claim, options);
  finding.subject = "the derivation by " + x.label();
  if (finding.verdict == Verdict::right && report.findings[0].verdict == Verdict::right) {
    finding.detail +=
        fmt::format(", and {:.0e} from autodiff",
                    relative_gap(claimed.to_vector<double>(), automatic.to_vector<double>()));
  }
  const bool differs_here =
      claimed.shape() != automatic.shape() ||
      !(relative_gap(claimed.to_vector<double>(), automatic.to_vector<double>()) <=
        options.tolerance / 1000);
  if (finding.verdict == Verdict::wrong && differs_here &&
      (report.findings[0].verdict != Verdict::wrong || finding.detail.empty())) {
    const auto describe = [&] {
      return describe_slip(claim(probe), probe.evaluate(gradient), sizes_in(feeds).rows());
    };
    const std::optional<std::string> slip = describe();
    const bool is_named = slip && slips_alike_elsewhere(probe, x, *slip, describe);
    finding.detail = (is_named ? *slip : describe_gap(claimed, automatic)) +
                     (finding.detail.empty() ? "" : "; ") + finding.detail;
  }
  // Autodiff is news only when it is not simply right.
  std::erase_if(report.findings, [](const Finding& own) { return own.verdict != Verdict::wrong; });
  report.findings.insert(report.findings.begin(), std::move(finding));
  return report;
}

}  // namespace

Report check_derivation(const Traced& loss, const Value& x, const Value& claimed,
                        const Feeds& feeds, const CheckOptions& options) {
  const CallSite site(loss.place);
  loss.graph().require_own(claimed, "check_derivation");
  return check(
      loss, x, {claimed}, [&](Probe& probe) { return probe.evaluate(claimed); }, feeds, options);
}

Report check_derivation(const Traced& loss, const Value& x, const Derivation& claimed,
                        const Feeds& feeds, const CheckOptions& options) {
  const CallSite site(loss.place);
  const auto claim = [&](Probe& probe) {
    const Numbers numbers =
        claimed([&](const Value& node) { return probe.evaluate(node).to_vector<double>(); });
    const Shape shape = probe.shape_of(x);
    return Tensor::from(numbers,
                        std::ssize(numbers) == shape.size() ? shape : Shape{numbers.size()});
  };
  std::vector<Value> inputs;
  for (const Feed& feed : feeds) inputs.push_back(feed.input);
  return check(loss, x, inputs, claim, feeds, options);
}

}  // namespace weft
