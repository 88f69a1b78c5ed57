#include <weft/graph/program.hpp>
#include <weft/io/words.hpp>
#include <weft/models/prepare/units.hpp>
#include <weft/models/rules/conditions.hpp>
#include <weft/models/rules/kbann.hpp>
#include <weft/models/rules/m_of_n.hpp>
#include <weft/ops/ops.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace weft {
namespace {

constexpr std::size_t most_conditions = 12;
constexpr Index most_rows = 20'000;
/// A further condition must gain this share of the rows.
constexpr double least_gain = 0.002;

using Truths = std::vector<bool>;

/// The number of positions at which two sequences of one length are equal.
template <class Sequence>
double count_agreements(const Sequence& a, const Sequence& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(), std::equal_to());
}

/// The rule for one unit, and the rows where it holds.
std::pair<MOfN, Truths> best_rule(const WeightedRules& network, const RuleUnit& unit,
                                  const std::vector<Truths>& sources, const Truths& wanted) {
  const auto rows = static_cast<double>(wanted.size());
  std::vector<double> influence;
  for (std::size_t i = 0; i < unit.weights.size(); ++i) {
    const double share =
        static_cast<double>(std::count(sources[i].begin(), sources[i].end(), true)) / rows;
    influence.push_back(std::abs(unit.weights[i]) * std::sqrt(share * (1 - share)));
  }
  std::vector<std::size_t> order(influence.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return influence[i]; });

  MOfN rule{.conclusion = unit.conclusion};
  std::pair<MOfN, Truths> best;
  double best_score = -1;
  std::vector<Index> met(wanted.size());
  for (std::size_t n = 0;; ++n) {
    for (rule.needed = 0; rule.needed <= std::max<Index>(static_cast<Index>(n), 1); ++rule.needed) {
      Truths holds(met.size());
      std::transform(met.begin(), met.end(), holds.begin(),
                     [&](Index count) { return count >= rule.needed; });
      const double score =
          count_agreements(holds, wanted) / rows - least_gain * static_cast<double>(n);
      if (score <= best_score) continue;
      best_score = score;
      best = {rule, std::move(holds)};
    }
    if (n == std::min(order.size(), most_conditions) || influence[order[n]] == 0) return best;
    const bool negated = unit.weights[order[n]] < 0;
    rule.conditions.push_back(network.source_text(order[n], negated));
    const Truths& source = sources[order[n]];
    for (std::size_t row = 0; row < met.size(); ++row) {
      const bool is_met = negated ? !source[row] : source[row];
      if (is_met) ++met[row];
    }
  }
}

Truths column_of(const Tensor& matrix, Index column, const std::function<bool(double)>& test) {
  Truths truths(matrix.shape()[0]);
  const Index width = matrix.size() / matrix.shape()[0];
  for (Index row = 0; row < std::ssize(truths); ++row)
    truths[row] = test(matrix.at(row * width + column));
  return truths;
}

/// A neuron's conditions cut each number at its mean. Where one number all but decides, its cut
/// moves to where the neuron's answer changes.
WeightedRules with_best_cut(WeightedRules network) {
  if (network.graded.empty() || network.units.size() != 1) return network;
  const std::vector<double>& weights = network.units[0].weights;
  const std::vector<Field> features = network.schema.features();
  std::vector<double> variances;
  double all = 0;
  double net = network.units[0].bias;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const double spread = network.graded[i] ? features[i].deviation * features[i].factor : 1;
    variances.push_back(std::pow(weights[i] * spread, 2));
    all += variances.back();
    net += network.graded[i] ? weights[i] * features[i].scaled(features[i].mean) : 0;
  }
  const auto i = static_cast<std::size_t>(std::ranges::max_element(variances) - variances.begin());
  if (network.graded[i] && features[i].values.size() != 2 && variances[i] > 0.8 * all)
    network.conditions[i].threshold = features[i].mean - net / (weights[i] * features[i].factor);
  return network;
}

Index draw_position(const std::vector<Index>& counts, Random& random) {
  Index draw = random.below(std::accumulate(counts.begin(), counts.end(), Index{0}));
  Index position = 0;
  while (position + 1 < std::ssize(counts) && draw >= counts[position]) {
    draw -= counts[position];
    ++position;
  }
  return position;
}

double draw_number(const Field& field, Random& random) {
  if (field.values.empty()) return field.mean + field.deviation * random.normal();
  std::vector<Index> counts;
  for (const auto& [value, count] : field.values) counts.push_back(count);
  return field.values[draw_position(counts, random)].first;
}

}  // namespace

ShortRules shorten(const WeightedRules& weighted, const Tensor& rows) {
  const Index count = std::min(rows.shape()[0], most_rows);
  if (count == 0) fail("there are no rows to measure the rules on");
  const WeightedRules network = with_best_cut(weighted);
  const Value x = Graph().input("x", rows.shape().with(0, batch));
  const std::vector<Tensor> results =
      compile({x}, {truth_of(network.conditions, network.schema, x), stack(network.nets(x), 1),
                    network.predictions(x)})({rows.rows(0, count)});
  const auto is_positive = [](double number) { return number > 0; };
  std::vector<Truths> sources(network.conditions.size());
  for (Index i = 0; i < std::ssize(sources); ++i)
    sources[i] = column_of(results[0], i, is_positive);

  ShortRules result;
  std::vector<std::int32_t> given(count, -1);
  const Index hidden = std::ssize(network.units) - std::ssize(network.classes);
  for (Index i = 0; i < std::ssize(network.units); ++i) {
    const double label = i < hidden ? -1 : static_cast<double>(network.classes[i - hidden]);
    const Truths wanted =
        i < hidden ? column_of(results[1], i, is_positive)
                   : column_of(results[2], 0, [&](double guess) { return guess == label; });
    auto [rule, holds] = best_rule(network, network.units[i], sources, wanted);
    for (Index row = 0; row < count; ++row) {
      if (given[row] < 0 && holds[row]) given[row] = static_cast<std::int32_t>(label);
    }
    result.rules.push_back(std::move(rule));
    sources.push_back(std::move(holds));
  }

  const std::vector<std::int32_t> predicted = results[2].to_vector<std::int32_t>();
  std::vector<Index> left_over(network.schema.outputs());
  for (Index row = 0; row < count; ++row) {
    if (given[row] < 0) ++left_over[predicted[row]];
  }
  const auto usual = network.classes.size() == 1
                         ? 1 - network.classes[0]
                         : std::ranges::max_element(left_over) - left_over.begin();
  std::ranges::replace(given, -1, static_cast<std::int32_t>(usual));
  result.otherwise = class_conclusion(network.schema, usual);
  result.agreement = count_agreements(given, predicted) / static_cast<double>(count);
  return result;
}

Tensor rows_like_training(const Schema& schema, Index count) {
  Tensor rows = Tensor::zeros({count, schema.width()});
  Random random;
  float* to = rows.elements<float>().data();
  for (Index row = 0; row < count; ++row) {
    for (const Field& field : schema.inputs) {
      if (field.is_categorical()) {
        const Index level = draw_position(field.counts, random);
        const bool is_one_hot = field.width() > 1;
        if (is_one_hot) {
          to[level] = 1;
        } else {
          *to = static_cast<float>(level);
        }
      } else {
        *to = static_cast<float>(field.scaled(draw_number(field, random)));
      }
      to += field.width();
    }
  }
  return rows;
}

std::string to_string(const ShortRules& rules) {
  std::string text;
  for (const auto& [needed, conditions, conclusion] : rules.rules) {
    if (conditions.empty()) {
      text += fmt::format("  {} {}\n", needed == 0 ? "ALWAYS" : "NEVER", conclusion);
    } else if (needed == std::ssize(conditions)) {
      text += fmt::format("  IF {} THEN {}\n", joined(conditions, " AND "), conclusion);
    } else {
      text +=
          fmt::format("  IF {} OF ({}) THEN {}\n", needed, joined(conditions, ", "), conclusion);
    }
  }
  return text + fmt::format("  OTHERWISE {}\n", rules.otherwise);
}

}  // namespace weft
