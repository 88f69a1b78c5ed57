#pragma once

#include <weft/models/rules/conditions.hpp>

namespace weft {

/// A neuron as rules. With truth from -1 to 1, its own is tanh(net / 2), where net is the bias plus
/// each weight times the truth of its source: "IF source THEN (w)" and "IF NOT source THEN (-w)".
struct RuleUnit {
  std::string conclusion;
  /// For each condition, and then for each earlier unit.
  std::vector<double> weights;
  double bias = 0;
};

/// A network as weighted rules.
struct WeightedRules {
  Schema schema;
  std::vector<Condition> conditions{};
  /// For a condition marked here, weights multiply the feature's scaled value instead of its truth.
  std::vector<bool> graded{};
  /// The last ones conclude `classes`. If that is one class of two, the other holds where its net
  /// is not positive; otherwise the largest net wins.
  std::vector<RuleUnit> units{};
  std::vector<Index> classes{};
  /// Whether that one class also holds where its net is 0, as a threshold unit's does.
  bool holds_at_zero = false;

  /// Each unit's net, [batch], from scaled inputs.
  [[nodiscard]] std::vector<Value> nets(const Value& x) const;
  /// [batch, classes], whose softmax is the network's probabilities.
  [[nodiscard]] Value logits(const Value& x) const;
  /// The class of each row, as the network gives it.
  [[nodiscard]] Value predictions(const Value& x) const;
  /// The condition or the earlier unit that weight number `source` belongs to.
  [[nodiscard]] std::string source_text(std::size_t source, bool negated) const;
};

/// Every rule, the weightiest of each unit first.
std::string to_string(const WeightedRules& rules);

}  // namespace weft
