#include <weft/models/rules/kbann.hpp>
#include <weft/models/rules/tokens.hpp>

#include <algorithm>
#include <cmath>
#include <map>

namespace weft {
namespace {

/// W, the weight of a condition coded 0 or 1. A unit misses its truth by up to exp(-W / 2), and the
/// misses of all rules may meet in one unit, so W grows with their number.
double strength_for(std::size_t rules) {
  return std::max(8.0, 2 * std::log(8 * static_cast<double>(rules)));
}

class Builder {
 public:
  Builder(const std::vector<IfThen>& rules, const Schema& schema,
          const std::vector<Condition>& others)
      : network_{schema}, strength_(strength_for(rules.size())) {
    for (const IfThen& rule : rules) {
      for (const Literal& literal : rule.literals) {
        if (literal.conclusion.empty()) position_of(literal.test);
      }
    }
    for (const Condition& condition : others) position_of(condition);
  }

  /// +W for each condition, -W for each negated one, and a bias of -(P - 1/2) W for P of the first.
  std::size_t add_and(const IfThen& rule, std::string name) {
    RuleUnit unit = new_unit(std::move(name), strength_ / 2);
    for (const Literal& literal : rule.literals) {
      link(
          unit,
          literal.conclusion.empty() ? position_of(literal.test) : concluded.at(literal.conclusion),
          literal.negated ? -strength_ : strength_);
      unit.bias -= literal.negated ? 0 : strength_;
    }
    return add(std::move(unit));
  }

  /// Units `against` count for the other of two classes.
  std::size_t add_or(const std::vector<std::size_t>& sources, std::string name,
                     const std::vector<std::size_t>& against = {}) {
    RuleUnit unit =
        new_unit(std::move(name), sources.empty() || !against.empty() ? 0 : -strength_ / 2);
    for (const std::size_t source : sources) link(unit, source, strength_);
    for (const std::size_t source : against) link(unit, source, -strength_);
    return add(std::move(unit));
  }

  WeightedRules finish(std::vector<Index> classes) {
    network_.classes = std::move(classes);
    return std::move(network_);
  }

  std::map<std::string, std::size_t> concluded;

 private:
  std::size_t position_of(const Condition& condition) {
    const auto [entry, is_new] = positions_.try_emplace(
        {condition.feature, condition.threshold, condition.inclusive}, positions_.size());
    if (is_new) network_.conditions.push_back(condition);
    return entry->second;
  }

  [[nodiscard]] std::size_t sources() const {
    return network_.conditions.size() + network_.units.size();
  }
  [[nodiscard]] RuleUnit new_unit(std::string name, double bias) const {
    return {std::move(name), std::vector<double>(sources()), bias};
  }

  /// A weight on an input c of 0 or 1, in terms of its truth 2c - 1.
  static void link(RuleUnit& unit, std::size_t source, double weight) {
    unit.weights[source] += weight / 2;
    unit.bias += weight / 2;
  }

  std::size_t add(RuleUnit unit) {
    network_.units.push_back(std::move(unit));
    return sources() - 1;
  }

  WeightedRules network_;
  double strength_;
  std::map<std::tuple<Index, double, bool>, std::size_t> positions_;
};

}  // namespace

std::string class_conclusion(const Schema& schema, Index label) {
  return as_rule_word(schema.targets.at(0).name) + " = " + as_rule_word(schema.labels().at(label));
}

WeightedRules network_of(const std::vector<IfThen>& rules, const Schema& schema,
                         const std::vector<Condition>& others) {
  Builder builder(rules, schema, others);
  std::vector<std::vector<std::size_t>> by_class(schema.outputs());
  std::vector<std::size_t> alternatives;
  for (const IfThen& rule : rules) {
    const std::string own_name = fmt::format("line_{}", rule.line);
    if (rule.conclusion.empty()) {
      // A rule that only passes a conclusion on needs no unit of its own.
      const Literal& first = rule.literals.front();
      const bool passes_on =
          rule.literals.size() == 1 && !first.conclusion.empty() && !first.negated;
      by_class[rule.label].push_back(passes_on ? builder.concluded.at(first.conclusion)
                                               : builder.add_and(rule, own_name));
      continue;
    }
    const auto count = std::ranges::count(rules, rule.conclusion, &IfThen::conclusion);
    alternatives.push_back(
        builder.add_and(rule, count == 1 ? as_rule_word(rule.conclusion) : own_name));
    if (std::ssize(alternatives) < count) continue;
    builder.concluded[rule.conclusion] =
        count == 1 ? alternatives[0] : builder.add_or(alternatives, as_rule_word(rule.conclusion));
    alternatives.clear();
  }

  if (schema.outputs() == 2) {
    const Index label = by_class[1].empty() ? 0 : 1;
    builder.add_or(by_class[label], class_conclusion(schema, label), by_class[1 - label]);
    return builder.finish({label});
  }
  std::vector<Index> classes;
  for (const std::vector<std::size_t>& sources : by_class) {
    builder.add_or(sources, class_conclusion(schema, std::ssize(classes)));
    classes.push_back(std::ssize(classes));
  }
  return builder.finish(std::move(classes));
}

}  // namespace weft
