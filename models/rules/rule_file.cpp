#include <weft/io/text/cells.hpp>
#include <weft/io/text/lines.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/text/unicode.hpp>
#include <weft/io/words.hpp>
#include <weft/models/prepare/fields.hpp>
#include <weft/models/prepare/units.hpp>
#include <weft/models/rules/rule_file.hpp>
#include <weft/models/rules/rule_network.hpp>
#include <weft/models/rules/tokens.hpp>

#include <algorithm>
#include <set>

namespace weft {
namespace {

constexpr std::size_t max_rules = 1000;
constexpr std::size_t max_bytes = 1U << 20U;

std::string place_of(Index line) { return fmt::format("rules line {}", line); }

Index level_of(RuleTokens& tokens, const Field& field) {
  const std::string value = tokens.word("a value");
  const std::int32_t level =
      match_levels(field, Column::of_codes("", {}, {value == "?" ? "" : value}))[0];
  if (level < 0)
    tokens.complain(fmt::format("column {} has no value {}; it has {}", in_quotes(field.name),
                                in_quotes(value), list_in_quotes(field.levels)));
  return level;
}

/// An input column, and its first feature.
std::pair<const Field*, Index> column_of(const RuleTokens& tokens, const std::string& name,
                                         const Schema& schema) {
  std::pair<const Field*, Index> found{};
  std::vector<std::string> names;
  Index feature = 0;
  for (const Field& field : schema.inputs) {
    if (field.name == name || (found.first == nullptr && equal_but_for_case(field.name, name)))
      found = {&field, feature};
    feature += field.width();
    names.push_back(field.name);
  }
  if (found.first == nullptr)
    tokens.complain(fmt::format("there is no input column {}; there are {}", in_quotes(name),
                                list_in_quotes(names, 12)));
  return found;
}

Literal parse_literal(RuleTokens& tokens, const Schema& schema) {
  Literal literal{.negated = tokens.take("NOT")};
  const std::string name = tokens.word("a column or a conclusion");
  std::string sign;
  for (const char* candidate : {"=", "==", "!=", "<", "<=", ">", ">="}) {
    if (!tokens.take(candidate)) continue;
    sign = candidate;
    break;
  }
  if (sign.empty()) {
    if (name.empty()) tokens.complain("a conclusion needs a name");
    literal.conclusion = name;
    return literal;
  }
  const auto [field, feature] = column_of(tokens, name, schema);
  const bool is_order = sign[0] == '<' || sign[0] == '>';
  if (is_order == field->is_categorical()) {
    tokens.complain(fmt::format(
        "column {} holds {}", in_quotes(field->name),
        is_order ? "categories; use = or !="
                 : "numbers; use <, <=, > or >=, or pass " + option("DataOptions::categorical")));
  }
  if (is_order) {
    const std::string text = tokens.word("a number");
    const std::optional<Number> number = parse_number(text);
    if (!number) tokens.complain(fmt::format("{} is not a number", in_quotes(text)));
    // Tests are > or >=, so x < t is NOT x >= t, and x <= t is NOT x > t.
    literal.test = {feature, number->value, sign == ">=" || sign == "<"};
    if (sign[0] == '<') literal.negated = !literal.negated;
    return literal;
  }
  // Two levels share a feature, which is on for the second. That of a single level is never on.
  const Index level = level_of(tokens, *field);
  const bool shared = field->levels.size() <= 2;
  literal.test.feature = feature + (shared ? 0 : level);
  if (sign == "!=") literal.negated = !literal.negated;
  if (shared && level == 0) literal.negated = !literal.negated;
  return literal;
}

IfThen parse_rule(RuleTokens& tokens, Index line, const Schema& schema) {
  IfThen rule{line};
  tokens.expect("IF");
  do {
    rule.literals.push_back(parse_literal(tokens, schema));
  } while (tokens.take("AND"));
  if (tokens.take("OR")) tokens.complain("for OR, write two rules with the same conclusion");
  tokens.expect("THEN");
  rule.conclusion = tokens.word("a conclusion");
  const Field& target = schema.targets.at(0);
  if (tokens.take("=")) {
    if (!equal_but_for_case(rule.conclusion, target.name)) {
      tokens.complain(fmt::format("a rule can conclude a value only for the target {}",
                                  in_quotes(target.name)));
    }
    rule.conclusion.clear();
    rule.label = level_of(tokens, target);
  } else if (rule.conclusion.empty()) {
    tokens.complain("a conclusion needs a name");
  }
  tokens.expect_end();
  return rule;
}

/// Puts rules in order, depth first from those that conclude a class.
class Ordering {
 public:
  explicit Ordering(const std::vector<IfThen>& rules) : rules_(rules) {}

  void add_rules_for(const std::string& conclusion) {
    path_.push_back(conclusion);
    std::vector<IfThen> own;
    std::ranges::copy_if(rules_, std::back_inserter(own),
                         [&](const IfThen& rule) { return rule.conclusion == conclusion; });
    for (const IfThen& rule : own) {
      for (const Literal& literal : rule.literals) require(literal.conclusion, rule.line);
    }
    ordered.insert(ordered.end(), own.begin(), own.end());
    done.insert(conclusion);
    path_.pop_back();
  }

  std::vector<IfThen> ordered;
  std::set<std::string> done;

 private:
  void require(const std::string& conclusion, Index line) {
    if (conclusion.empty() || done.contains(conclusion)) return;
    if (const auto start = std::ranges::find(path_, conclusion); start != path_.end()) {
      fail("{}: the conclusions go round in a cycle: {} needs {}", place_of(line),
           printable(joined({start, path_.end()}, " needs ")), printable(conclusion));
    }
    if (std::ranges::count(rules_, conclusion, &IfThen::conclusion) == 0) {
      fail("{}: no rule concludes {}; to test a column, compare it with a value", place_of(line),
           in_quotes(conclusion));
    }
    add_rules_for(conclusion);
  }

  const std::vector<IfThen>& rules_;
  std::vector<std::string> path_;
};

}  // namespace

std::vector<IfThen> parse_rules(const std::string& text, const Schema& schema) {
  std::vector<IfThen> rules;
  Index number = 0;
  for (const std::string& line : split(text, '\n')) {
    RuleTokens tokens(line, place_of(++number));
    if (tokens.at_end()) continue;
    if (rules.size() == max_rules)
      tokens.complain(fmt::format("there are more than the limit of {} rules", max_rules));
    rules.push_back(parse_rule(tokens, number, schema));
  }
  if (rules.empty())
    fail("there are no rules; write lines such as: IF a > 1 AND b = x THEN {} = ...",
         as_rule_word(schema.targets.at(0).name));
  Ordering ordering(rules);
  ordering.add_rules_for("");
  for (const IfThen& rule : rules) {
    if (ordering.done.contains(rule.conclusion)) continue;
    ordering.add_rules_for(rule.conclusion);  // A cycle is the better message.
    fail("{}: no rule for the target uses {}", place_of(rule.line), in_quotes(rule.conclusion));
  }
  return ordering.ordered;
}

std::string read_rules(const std::string& path, const std::string& encoding) {
  InputFile file(path);
  Lines lines(file, encoding);
  std::string text;
  while (const auto line = lines.next()) {
    text.append(*line).append("\n");
    if (text.size() > max_bytes) fail("{} is longer than the limit of 1 MiB for rules", path);
  }
  return text;
}

}  // namespace weft
