#include <weft/autodiff/check/differences.hpp>
#include <weft/autodiff/check/slope.hpp>
#include <weft/graph/random.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace weft {
namespace {

/// A direction that is zero outside the entries from `first` on.
struct Direction {
  Index first = 0;
  std::vector<double> weights;
};

/// The claimed and the measured slope along one direction.
struct Comparison {
  Direction direction{};
  double claimed = 0;
  Slope measured{};
  /// The gap between them as a multiple of what is allowed.
  double excess = 0;
  bool smooth = true;

  [[nodiscard]] double gap() const {
    const double size = std::abs(claimed - measured.value);
    return std::isnan(size) ? std::numeric_limits<double>::infinity() : size;
  }
};

/// What all directions showed at one point.
struct Survey {
  /// Of those that failed, the one with the widest gap.
  std::optional<Comparison> worst;
  /// Whether a failure cannot be put down to a kink.
  bool inexcusable = false;
  double largest_gap = 0;
};

class Surveyor {
 public:
  Surveyor(Probe& probe, const Value& objective, const Value& x, const Claim& claim,
           const CheckOptions& options)
      : probe_(probe),
        objective_(objective),
        offset_(probe.offset(x)),
        options_(options),
        point_(probe.evaluate(x).to_vector<double>()),
        claimed_(claim(probe).to_vector<double>()) {
    for (const double entry : claimed_) {
      if (std::isfinite(entry)) largest_claim_ = std::max(largest_claim_, std::abs(entry));
    }
  }

  [[nodiscard]] bool by_entries() const { return std::ssize(point_) <= options_.max_entries; }

  Survey survey() {
    Survey found;
    Random random(options_.seed);
    for (Index i = 0; i < (by_entries() ? std::ssize(point_) : options_.projections); ++i) {
      Comparison one = compare(by_entries() ? Direction{i, {1.0}} : random_direction(random));
      found.largest_gap = std::max(found.largest_gap, one.gap());
      if (one.excess <= 1) continue;
      found.inexcusable = found.inexcusable || one.smooth || !std::isfinite(one.claimed);
      if (!found.worst || one.gap() > found.worst->gap()) found.worst = std::move(one);
    }
    return found;
  }

  /// Halves a direction again and again, keeping the worse half, until one entry is left.
  Comparison narrow(Comparison wide) {
    while (wide.direction.weights.size() > 1) {
      const auto& [first, weights] = wide.direction;
      const Index half = std::ssize(weights) / 2;
      Comparison low = compare({first, {weights.begin(), weights.begin() + half}});
      Comparison high = compare({first + half, {weights.begin() + half, weights.end()}});
      wide = low.gap() >= high.gap() ? std::move(low) : std::move(high);
    }
    return compare({wide.direction.first, {1.0}});
  }

 private:
  Direction random_direction(Random& random) const {
    Direction direction{0, std::vector<double>(point_.size())};
    for (double& weight : direction.weights) weight = random.uniform(-1, 1);
    return direction;
  }

  Comparison compare(Direction direction) {
    const std::vector<double>& weights = direction.weights;
    const std::span<double> moved = offset_.subspan(direction.first, weights.size());
    const std::vector<double> start(moved.begin(), moved.end());
    const auto along = [&](double distance) {
      for (std::size_t i = 0; i < moved.size(); ++i) moved[i] = start[i] + distance * weights[i];
      return probe_.evaluate(objective_).item();
    };
    Comparison result;
    result.claimed =
        std::inner_product(weights.begin(), weights.end(), claimed_.begin() + direction.first, 0.0);
    result.measured = slope_at_zero(along, std::max(1.0, std::abs(point_[direction.first])));
    std::copy(start.begin(), start.end(), moved.begin());

    // Entries far below the largest are held to its scale, since they are often sums that cancel.
    const Slope& slope = result.measured;
    const double allowed =
        options_.tolerance * std::max(std::abs(slope.value), 1e-3 * largest_claim_) + slope.noise;
    result.excess = result.gap() == 0 ? 0 : result.gap() / allowed;
    result.smooth = slope.error + std::abs(slope.jump) <= std::max(allowed, result.gap() / 100);
    result.direction = std::move(direction);
    return result;
  }

  Probe& probe_;
  const Value& objective_;
  std::span<double> offset_;
  const CheckOptions& options_;
  std::vector<double> point_;
  std::vector<double> claimed_;
  double largest_claim_ = 0;
};

/// Whether the claim holds a little way off, in a random direction.
bool holds_nearby(Probe& probe, const Value& objective, const Value& x, const Claim& claim,
                  const CheckOptions& options) {
  const std::span<double> offset = probe.offset(x);
  Random random = Random(options.seed).split("nearby");
  bool holds = false;
  for (int attempt = 0; attempt < 3 && !holds; ++attempt) {
    for (double& entry : offset) entry = 1e-3 * random.uniform(-1, 1);
    holds = !Surveyor(probe, objective, x, claim, options).survey().worst;
  }
  std::fill(offset.begin(), offset.end(), 0.0);
  return holds;
}

/// Weights often start as zeros, where many a wrong formula is right. This looks further off for a
/// claim that follows the point, as a table of numbers does not. It leaves the probe there if the
/// claim fails, and otherwise where it was.
bool fails_away_from_zero(Probe& probe, const Value& objective, const Value& x, const Claim& claim,
                          const CheckOptions& options) {
  if (!std::ranges::all_of(probe.evaluate(x).to_vector<double>(),
                           [](double entry) { return entry == 0; }))
    return false;
  const Tensor claim_at_zero = claim(probe);
  const std::span<double> offset = probe.offset(x);
  Random random = Random(options.seed).split("away from zero");
  for (double& entry : offset) entry = random.uniform(0.05, 0.1);
  bool fails = false;
  try {
    fails = std::isfinite(probe.evaluate(objective).item()) &&
            !identical(claim(probe), claim_at_zero) &&
            Surveyor(probe, objective, x, claim, options).survey().inexcusable;
  } catch (const Error&) {
    fails = false;  // That is outside the function's domain.
  }
  if (!fails) std::ranges::fill(offset, 0.0);
  return fails;
}

}  // namespace

Finding compare_with_differences(Probe& probe, const Value& objective, const Value& x,
                                 const Claim& claim, const CheckOptions& options) {
  if (const double value = probe.evaluate(objective).item(); !std::isfinite(value)) {
    return {.verdict = Verdict::wrong,
            .detail = fmt::format("the objective is {} at this point", value)};
  }
  const Shape shape = probe.shape_of(x);
  Surveyor surveyor(probe, objective, x, claim, options);
  const Survey survey = surveyor.survey();
  if (!survey.worst && fails_away_from_zero(probe, objective, x, claim, options)) {
    Finding finding = compare_with_differences(probe, objective, x, claim, options);
    std::ranges::fill(probe.offset(x), 0.0);
    finding.detail = "it holds at zero, but with entries from 0.05 to 0.1, " + finding.detail;
    return finding;
  }
  if (!survey.worst) {
    const std::string extent =
        surveyor.by_entries()
            ? fmt::format("{} {}", shape.size(), shape.size() == 1 ? "entry" : "entries")
            : fmt::format("{} random directions through {} entries", options.projections,
                          shape.size());
    return {.detail = fmt::format("within {:.0e} of finite differences in {}", survey.largest_gap,
                                  extent)};
  }

  const Comparison worst = surveyor.narrow(*survey.worst);
  Finding finding{
      .entry = worst.direction.first, .claimed = worst.claimed, .expected = worst.measured.value};
  const std::string entry = entry_to_string(finding.entry, shape);
  if (!survey.inexcusable && holds_nearby(probe, objective, x, claim, options)) {
    finding.verdict = Verdict::kink;
    finding.detail = fmt::format(
        "the objective is not smooth in entry {}, and the gradient is right beside it", entry);
  } else {
    finding.verdict = Verdict::wrong;
    finding.detail = fmt::format("entry {} is {:.7g}, but finite differences give {:.7g}", entry,
                                 finding.claimed, finding.expected);
  }
  return finding;
}

}  // namespace weft
