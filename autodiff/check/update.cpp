#include <weft/autodiff/check/probe.hpp>
#include <weft/autodiff/check/slope.hpp>
#include <weft/autodiff/check/update.hpp>
#include <weft/graph/node.hpp>

namespace weft {
namespace {

/// `sign` is 1 if the objective should rise, and -1 if it should fall.
Report check_step(const Value& objective, const Updates& updates, const Feeds& feeds,
                  const CheckOptions& options, double sign) {
  if (objective.shape() != Shape{})
    fail_at(objective, "check: the objective {} is not a scalar", objective);
  std::vector<Value> variables;
  std::vector<Value> observed{objective};
  for (const auto& [variable, next] : updates) {
    if (next.type() != variable.type()) {
      fail_at(next, "check: {} holds {}, but its update is {}", variable.label(), variable.type(),
              next.type());
    }
    if (!is_float(variable.dtype())) continue;
    variables.push_back(variable);
    observed.push_back(next);
  }
  Probe probe(observed, variables, feeds, options.training);
  std::vector<std::vector<double>> moves;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    std::vector<double>& move =
        moves.emplace_back(probe.evaluate(observed[i + 1]).to_vector<double>());
    const std::vector<double> start = probe.evaluate(variables[i]).to_vector<double>();
    for (std::size_t j = 0; j < move.size(); ++j) move[j] -= start[j];
  }
  const auto after = [&](double share) {
    for (std::size_t i = 0; i < variables.size(); ++i) {
      const std::span<double> offset = probe.offset(variables[i]);
      for (std::size_t j = 0; j < offset.size(); ++j) offset[j] = share * moves[i][j];
    }
    return probe.evaluate(objective).item();
  };

  Finding finding{
      .subject = "a step on " + objective.label(), .claimed = after(1), .expected = after(0)};
  const double change = finding.claimed - finding.expected;
  finding.detail = fmt::format("it goes from {:.7g} to {:.7g} ({:+.3g})", finding.expected,
                               finding.claimed, change);
  if (sign * change > 0) return {{finding}};
  finding.verdict = Verdict::wrong;
  if (change == 0) {
    finding.detail += "; the step changes nothing that it depends on";
  } else if (sign * slope_at_zero(after, 1).value > 0) {
    finding.detail += "; the direction is right, but the step is too long";
  } else {
    finding.detail +=
        fmt::format("; the step points {}, however short it is", sign > 0 ? "downhill" : "uphill");
  }
  return {{finding}};
}

}  // namespace

Report check_descent(const Traced& objective, const Updates& updates, const Feeds& feeds,
                     const CheckOptions& options) {
  const CallSite site(objective.place);
  return check_step(objective, updates, feeds, options, -1);
}

Report check_ascent(const Traced& objective, const Updates& updates, const Feeds& feeds,
                    const CheckOptions& options) {
  const CallSite site(objective.place);
  return check_step(objective, updates, feeds, options, 1);
}

}  // namespace weft
