#include <weft/io/text/cells.hpp>
#include <weft/io/text/words.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace weft {
namespace {

using Choices = std::initializer_list<std::string_view>;

constexpr std::string_view digits = "0123456789";

/// Removes whichever token starts the text, and returns it.
std::string_view take_front(std::string_view& text, Choices tokens) {
  for (const std::string_view token : tokens) {
    if (!text.starts_with(token)) continue;
    text.remove_prefix(token.size());
    return token;
  }
  return {};
}

std::string_view take_back(std::string_view& text, Choices tokens) {
  for (const std::string_view token : tokens) {
    if (!text.ends_with(token)) continue;
    text.remove_suffix(token.size());
    return token;
  }
  return {};
}

std::string_view take_all_of(std::string_view& text, std::string_view characters) {
  const std::string_view run = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(run.size());
  return run;
}

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool whole = error == std::errc() && end == text.data() + text.size();
  return whole && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

/// Takes the digits before the decimal mark. Groups have three, or two in the Indian manner.
std::optional<std::string> take_whole_part(std::string_view& text, char decimal_mark) {
  std::string whole(take_all_of(text, digits));
  const bool can_group = !whole.empty() && whole.size() <= 3 && whole[0] != '0';
  std::size_t group = 3;
  while (can_group && !take_front(text, {decimal_mark == '.' ? "," : ".", " ", "'", "\u2019",
                                         "\u00A0", "\u202F"})
                           .empty()) {
    const std::string_view more = take_all_of(text, digits);
    group = more.size();
    if (group != 2 && group != 3) return std::nullopt;
    whole += more;
  }
  return group == 3 ? std::optional(whole) : std::nullopt;
}

std::optional<Number> parse_dressed(std::string_view text, char decimal_mark) {
  const Choices currencies{"$", "\u20AC", "\u00A3", "\u00A5", "\u20B9"};
  const Choices signs{"-", "\u2212", "+"};
  const bool bracketed = text.starts_with('(') && text.ends_with(')');
  if (bracketed) text = text.substr(1, text.size() - 2);
  std::string_view sign = bracketed ? "-" : take_front(text, signs);
  std::string_view unit = take_front(text, currencies);
  if (unit.empty()) unit = take_back(text, currencies);
  if (unit.empty()) unit = take_back(text, {"%"});
  text = trimmed(text);
  if (sign.empty()) sign = take_front(text, signs);

  std::optional<std::string> plain = take_whole_part(text, decimal_mark);
  if (!plain) return std::nullopt;
  if (!take_front(text, {{&decimal_mark, 1}}).empty())
    plain->append(".").append(take_all_of(text, digits));
  if (!text.empty() && text[0] != 'e' && text[0] != 'E') return std::nullopt;
  const std::optional<double> value =
      parse_plain(plain->append(text).append(unit == "%" ? "e-2" : ""));
  if (!value) return std::nullopt;
  return Number{sign.empty() || sign == "+" ? *value : -*value, unit};
}

}  // namespace

bool is_missing_mark(std::string_view cell) {
  constexpr std::array<std::string_view, 11> marks{"",    "?",   "NA",   "N/A",  "n/a", "#N/A",
                                                   "NaN", "nan", "NULL", "null", "<NA>"};
  return cell.size() <= 4 && std::find(marks.begin(), marks.end(), cell) != marks.end();
}

bool is_total_label(std::string_view cell) {
  const std::string label = lowered(cell);
  return label == "total" || label == "totals" || label == "grand total";
}

std::optional<Number> parse_number(std::string_view cell, char decimal_mark) {
  if (decimal_mark == '.') {
    if (const std::optional<double> value = parse_plain(cell)) return Number{*value};
  }
  return parse_dressed(cell, decimal_mark);
}

bool is_number(std::string_view cell) { return parse_number(cell, '.') || parse_number(cell, ','); }

bool looks_like_date(std::string_view cell) {
  const std::size_t first = take_all_of(cell, digits).size();
  const std::string_view separator = take_front(cell, {"-", "/", "."});
  if (first == 0 || first > 4 || separator.empty()) return false;
  const std::size_t month = std::min(cell.find(separator), cell.size());
  if (month == cell.size()) return first == 4 && month == 2 && separator == "-" && cell <= "12";
  cell.remove_prefix(month + 1);
  const std::size_t last = take_all_of(cell, digits).size();
  return month >= 1 && month <= 3 &&
         (first == 4 ? last == 1 || last == 2 : first <= 2 && (last == 2 || last == 4));
}

}  // namespace weft
