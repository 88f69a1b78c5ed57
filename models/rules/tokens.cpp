#include <weft/graph/error.hpp>
#include <weft/io/text/unicode.hpp>
#include <weft/io/words.hpp>
#include <weft/models/rules/tokens.hpp>

#include <algorithm>
#include <array>

namespace weft {
namespace {

constexpr std::string_view breaks = " \t()<>=!#\"";

bool is_keyword(std::string_view text) {
  constexpr std::array<std::string_view, 6> keywords{"IF", "THEN", "AND", "OR", "XOR", "NOT"};
  return std::ranges::any_of(
      keywords, [&](std::string_view keyword) { return equal_but_for_case(text, keyword); });
}

}  // namespace

RuleTokens::RuleTokens(std::string_view line, std::string place) : place_(std::move(place)) {
  for (line = trimmed(line); !line.empty() && line[0] != '#'; line = trimmed(line)) {
    std::size_t length = std::min(line.find_first_of(breaks), line.size());
    if (line[0] == '"') {
      length = line.find('"', 1);
      if (length == std::string_view::npos) complain("a quote is never closed");
      tokens_.push_back({std::string(line.substr(1, length - 1)), true});
      ++length;  // The closing quote.
    } else if (length > 0) {
      tokens_.push_back({std::string(line.substr(0, length)), !is_keyword(line.substr(0, length))});
    } else {
      length = line.substr(1).starts_with('=') && line[0] != '(' && line[0] != ')' ? 2 : 1;
      tokens_.push_back({std::string(line.substr(0, length)), false});
    }
    line.remove_prefix(length);
  }
}

bool RuleTokens::take(std::string_view keyword) {
  const bool found =
      !at_end() && !tokens_[next_].is_word && equal_but_for_case(tokens_[next_].text, keyword);
  if (found) ++next_;
  return found;
}

void RuleTokens::expect(std::string_view keyword) {
  if (!take(keyword)) complain_of_missing(keyword);
}

void RuleTokens::expect_end() const {
  if (!at_end()) complain_of_missing("the end of the line");
}

std::string RuleTokens::word(std::string_view wanted) {
  if (at_end() || !tokens_[next_].is_word) complain_of_missing(wanted);
  return tokens_[next_++].text;
}

void RuleTokens::complain(std::string_view reason) const { fail("{}: {}", place_, reason); }

void RuleTokens::complain_of_missing(std::string_view wanted) const {
  complain(fmt::format("expected {}, but found {}", wanted,
                       at_end() ? "the end of the line" : in_quotes(tokens_[next_].text)));
}

std::string as_rule_word(const std::string& text) {
  const bool plain =
      !text.empty() && text.find_first_of(breaks) == std::string::npos && !is_keyword(text);
  return plain ? printable(text) : "\"" + printable(text) + "\"";
}

}  // namespace weft
