#pragma once

#include <weft/models/rules/rule_file.hpp>
#include <weft/models/rules/weighted_rules.hpp>

namespace weft {

/// Sigmoid units that compute what the rules say: an AND for each rule, and an OR for each
/// conclusion that has several. Their conditions are the rules' own and then `others`, which have
/// weight 0. Two classes share one unit.
WeightedRules network_of(const std::vector<IfThen>& rules, const Schema& schema,
                         const std::vector<Condition>& others);

/// "target = label".
std::string class_conclusion(const Schema& schema, Index label);

}  // namespace weft
