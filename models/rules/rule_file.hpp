#pragma once

#include <weft/models/rules/conditions.hpp>

namespace weft {

/// One condition of a rule.
struct Literal {
  /// An intermediate conclusion or, if that is empty, a test of a column.
  std::string conclusion{};
  Condition test{};
  bool negated = false;
};

struct IfThen {
  Index line = 0;
  std::vector<Literal> literals{};
  /// An intermediate conclusion or, if that is empty, a class.
  std::string conclusion{};
  Index label = 0;
};

/// Reads lines such as `IF income > 500 AND NOT risky THEN loan = yes`. The rules for an
/// intermediate conclusion come back together, and before any rule that uses it.
std::vector<IfThen> parse_rules(const std::string& text, const Schema& schema);

}  // namespace weft
