#pragma once

#include <weft/graph/value.hpp>
#include <weft/models/prepare/schema.hpp>

namespace weft {

/// A test of one encoded feature. For a categorical one it means that the feature is on.
struct Condition {
  Index feature = 0;  ///< Its position in `Schema::features`.
  /// In the table's own units.
  double threshold = 0.5;
  /// Whether it is >= rather than >.
  bool inclusive = false;

  /// Whether both are the same test.
  bool operator==(const Condition&) const = default;
};

/// A neuron as rules. With truth from -1 to 1, its own is tanh(net / 2), where net is the bias plus
/// each weight times the truth of its source: "IF source THEN (w)" and "IF NOT source THEN (-w)".
struct RuleUnit {
  std::string conclusion;  ///< A name or a class.
  /// For each condition, and then for each earlier unit.
  std::vector<double> weights;
  double bias = 0;  ///< Its net where every source is half true.
};

/// A network as weighted rules.
struct WeightedRules {
  Schema schema;                        ///< That of the model.
  std::vector<Condition> conditions{};  ///< The tests that the units read.
  /// For a condition marked here, weights multiply the feature's scaled value instead of its truth.
  std::vector<bool> graded{};
  /// The last ones conclude `classes`. If that is one class of two, the other holds where its net
  /// is not positive; otherwise the largest net wins.
  std::vector<RuleUnit> units{};
  std::vector<Index> classes{};  ///< Positions in `Schema::labels`.
  /// Whether that one class also holds where its net is 0, as a threshold unit's does.
  bool holds_at_zero = false;

  /// Each unit's net, [batch], from scaled inputs.
  [[nodiscard]] std::vector<Value> nets(const Traced& x) const;
  /// [batch, classes], whose softmax is the network's probabilities.
  [[nodiscard]] Value logits(const Traced& x) const;
  /// The class of each row, as the network gives it.
  [[nodiscard]] Value predictions(const Traced& x) const;
  /// The condition or the earlier unit that weight number `source` belongs to.
  [[nodiscard]] std::string source_text(std::size_t source, bool negated) const;
};

/// Every rule, the weightiest of each unit first.
std::string to_string(const WeightedRules& rules);

}  // namespace weft
