#pragma once

#include <weft/models/rules/weighted_rules.hpp>

namespace weft {

/// The test or its opposite, as a rule would spell it.
std::string condition_text(const Condition& condition, const Schema& schema, bool negated);

/// 0 or 1 for each row of scaled inputs and each condition.
Value truth_of(const std::vector<Condition>& conditions, const Schema& schema, const Value& x);

/// The column that a feature comes from, and the level that it stands for if that is categorical.
std::pair<const Field*, std::size_t> source_of(Index feature, const Schema& schema);

}  // namespace weft
