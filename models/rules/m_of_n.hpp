#pragma once

#include <weft/models/rules/weighted_rules.hpp>

namespace weft {

/// "IF at least `needed` of `conditions` THEN `conclusion`".
struct MOfN {
  Index needed = 0;                       ///< M.
  std::vector<std::string> conditions{};  ///< N of them, as a rule spells them.
  std::string conclusion{};               ///< A name or a class.
};

/// A network as a few M-of-N rules.
struct ShortRules {
  /// Of those that conclude a class, the first that applies counts.
  std::vector<MOfN> rules{};
  std::string otherwise{};  ///< The class if no rule applies.
  /// The share of the rows on which these rules give the network's class.
  double agreement = 0;
};

/// For each unit, the M-of-N rule over its weightiest sources that agrees with it on most of the
/// scaled `rows` (after Towell and Shavlik 1993).
ShortRules shorten(const WeightedRules& weighted, const Tensor& rows);

/// Scaled rows whose columns are drawn independently: categories and numbers of few values by their
/// training counts, and other numbers from a normal distribution.
Tensor rows_like_training(const Schema& schema, Index count);

/// A line for each rule.
std::string to_string(const ShortRules& rules);

}  // namespace weft
