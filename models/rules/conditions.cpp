#include <weft/graph/graph.hpp>
#include <weft/models/rules/conditions.hpp>
#include <weft/models/rules/tokens.hpp>
#include <weft/ops/ops.hpp>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace weft {

std::pair<const Field*, std::size_t> source_of(Index feature, const Schema& schema) {
  for (const Field& field : schema.inputs) {
    if (feature >= 0 && feature < field.width())
      return {&field, field.levels.size() == 2 ? 1 : feature};
    feature -= field.width();
  }
  fail("a condition is on a feature that does not exist");
}

std::string condition_text(const Condition& condition, const Schema& schema, bool negated) {
  const auto [field, level] = source_of(condition.feature, schema);
  const std::string column = as_rule_word(field->name);
  if (!field->is_categorical()) {
    // The opposite of > is <=, and that of >= is <.
    const bool with_equal = negated ? !condition.inclusive : condition.inclusive;
    return fmt::format("{} {}{} {:.10g}", column, negated ? '<' : '>', with_equal ? "=" : "",
                       condition.threshold);
  }
  const bool names_other = negated && field->levels.size() == 2;
  const std::string& value = field->levels[names_other ? 0 : level];
  return fmt::format("{} {} {}", column, negated && !names_other ? "!=" : "=",
                     value.empty() ? "?" : as_rule_word(value));
}

Value truth_of(const std::vector<Condition>& conditions, const Schema& schema, const Value& x) {
  const std::vector<Field> features = schema.features();
  std::vector<std::int32_t> columns;
  std::vector<float> cuts;
  for (const auto& [feature, threshold, inclusive] : conditions) {
    const Field& field = features.at(feature);
    // A constant column scales to 0, so its side of the threshold is settled here.
    const double scaled = field.factor == 0 ? threshold - field.centre : field.scaled(threshold);
    const auto cut = static_cast<float>(std::clamp(scaled, -1e30, 1e30));
    columns.push_back(static_cast<std::int32_t>(feature));
    cuts.push_back(inclusive ? std::min(std::nextafter(cut, -INFINITY), cut - 1e-30F) : cut);
  }
  Graph graph = x.graph();
  // Single neurons have a condition for each feature, and may have a great many.
  const bool are_the_features =
      std::ranges::equal(columns, std::views::iota(0, static_cast<int>(features.size())));
  const Value tested =
      are_the_features
          ? x
          : matmul(x, transpose(one_hot(graph.constant(Tensor::from(columns, {columns.size()})),
                                        std::ssize(features))));
  return tested > graph.constant(Tensor::from(cuts, {cuts.size()}));
}

}  // namespace weft
