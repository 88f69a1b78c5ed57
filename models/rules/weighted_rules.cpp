#include <weft/graph/call_site.hpp>
#include <weft/graph/graph.hpp>
#include <weft/io/text/grid.hpp>
#include <weft/models/rules/conditions.hpp>
#include <weft/models/rules/tokens.hpp>
#include <weft/models/rules/weighted_rules.hpp>
#include <weft/ops/ops.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace weft {

std::vector<Value> WeightedRules::nets(const Traced& x) const {
  const CallSite site(x.place);
  Graph graph = x.graph();
  const auto constant = [&](const std::vector<double>& numbers) {
    return graph.constant(Tensor::from(numbers, {numbers.size()}).cast(x.dtype()));
  };
  Value truths = 2 * truth_of(conditions, schema, x) - 1;
  // Only single neurons have graded conditions, and they have one for each feature.
  if (std::ranges::count(graded, true) > 0)
    truths = where(constant({graded.begin(), graded.end()}), x, truths);
  std::vector<Value> results;
  for (const RuleUnit& unit : units) {
    const auto own_end = unit.weights.begin() + std::ssize(conditions);
    Value net = matmul(truths, constant({unit.weights.begin(), own_end})) + unit.bias;
    for (auto weight = own_end; weight != unit.weights.end(); ++weight) {
      if (*weight != 0) net = net + *weight * tanh(0.5 * results.at(weight - own_end));
    }
    results.push_back(net);
  }
  return results;
}

Value WeightedRules::logits(const Traced& x) const {
  const CallSite site(x.place);
  const std::vector<Value> all = nets(x);
  const Value last = stack({all.end() - std::ssize(classes), all.end()}, 1);
  return classes.size() == 1 ? pad(last, 1, classes[0], 1 - classes[0]) : last;
}

Value WeightedRules::predictions(const Traced& x) const {
  const CallSite site(x.place);
  if (!holds_at_zero) return argmax(logits(x), 1);
  const Value holds = nets(x).back() >= 0;
  return cast(classes[0] == 1 ? holds : 1 - holds, DType::i32);
}

std::string WeightedRules::source_text(std::size_t source, bool negated) const {
  if (source < conditions.size()) return condition_text(conditions[source], schema, negated);
  return (negated ? "NOT " : "") + units.at(source - conditions.size()).conclusion;
}

std::string to_string(const WeightedRules& rules) {
  const std::vector<Field> features = rules.schema.features();
  std::string text;
  for (const RuleUnit& unit : rules.units) {
    std::vector<std::size_t> order(unit.weights.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::size_t i) { return std::abs(unit.weights[i]); });
    Grid grid{{"by default", fmt::format("{:+.7g}", unit.bias)}};
    for (const std::size_t i : order) {
      if (unit.weights[i] == 0) break;
      if (i < rules.graded.size() && rules.graded[i]) {
        const Field& feature = features[rules.conditions[i].feature];
        grid.push_back({fmt::format("FOR EACH 1 that {} is above {:.10g}",
                                    as_rule_word(feature.name), feature.centre),
                        fmt::format("{:+.7g}", unit.weights[i] * feature.factor)});
      } else {
        const double weight = std::abs(unit.weights[i]);
        grid.push_back({"IF " + rules.source_text(i, unit.weights[i] < 0),
                        fmt::format("{:+.7g}", weight), fmt::format("ELSE {:+.7g}", -weight)});
      }
    }
    text += fmt::format("{}\n{}", unit.conclusion, aligned(grid));
  }
  return text;
}

}  // namespace weft
