#include <weft/io/text/cells.hpp>
#include <weft/io/text/scan.hpp>
#include <weft/io/text/unicode.hpp>
#include <weft/io/words.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace weft {
namespace {

using Choices = std::initializer_list<std::string_view>;

/// Removes whichever token starts the text, and returns it.
std::string_view take_front(std::string_view& text, Choices tokens) {
  for (const std::string_view token : tokens) {
    if (take_prefix(text, token)) return token;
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

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool whole = error == std::errc() && end == text.data() + text.size();
  return whole && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

/// Takes the digits before the decimal mark. Groups have three, or after commas two, in the Indian
/// manner.
std::optional<std::string> take_whole_part(std::string_view& text, char decimal_mark) {
  std::string whole(take_while(text, is_digit));
  const bool can_group = !whole.empty() && whole.size() <= 3 && whole[0] != '0';
  std::size_t group = 3;
  while (can_group) {
    const std::string_view mark =
        take_front(text, {decimal_mark == '.' ? "," : ".", " ", "'", "\u2019", "\u00A0", "\u202F"});
    if (mark.empty()) break;
    const std::string_view more = take_while(text, is_digit);
    group = more.size();
    if (group != 3 && (group != 2 || mark != ",")) return std::nullopt;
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
  // A plus after whole digits, as in "65+", means "or more".
  const bool has_decimals = text.find(decimal_mark) != std::string_view::npos;
  if (sign.empty()) sign = take_back(text, {"-", "\u2212", has_decimals ? "+" : "-"});
  std::string_view unit = take_front(text, currencies);
  if (unit.empty()) unit = take_back(text, currencies);
  if (unit.empty()) unit = take_back(text, {"%"});
  text = trimmed(text);
  if (sign.empty()) sign = take_front(text, signs);
  if (sign.empty()) sign = take_back(text, {"-", "\u2212"});

  std::optional<std::string> plain = take_whole_part(text, decimal_mark);
  if (!plain) return std::nullopt;
  const bool has_mark = !take_front(text, {{&decimal_mark, 1}}).empty();
  if (has_mark) plain->append(".").append(take_while(text, is_digit));
  if (!text.empty()) {
    // Fortran writes 1.5D+01, but 12D3 is more likely a code.
    const bool may_be_fortran = has_mark || text.find_first_of("+-") == 1;
    if (take_front(text, {"e", "E"}).empty() &&
        (!may_be_fortran || take_front(text, {"D", "d"}).empty()))
      return std::nullopt;
    plain->append("e").append(text);
  }
  const std::optional<double> value = parse_plain(plain->append(unit == "%" ? "e-2" : ""));
  if (!value) return std::nullopt;
  return Number{sign.empty() || sign == "+" ? *value : -*value, unit};
}

}  // namespace

bool is_missing_mark(std::string_view cell) {
  constexpr std::array<std::string_view, 11> marks{"",    "?",   "NA",   "N/A",  "n/a", "#N/A",
                                                   "NaN", "nan", "NULL", "null", "<NA>"};
  return cell.size() <= 4 && std::find(marks.begin(), marks.end(), cell) != marks.end();
}

bool is_gap_mark(std::string_view cell) {
  constexpr std::array<std::string_view, 18> marks{
      "\u2013", "\u2014", "\u2212", "\u2026", ":",    "\\N",    "na",   "Na",   "n.a.",
      "N.A.",   "NAN",    "Nan",    "-nan",   "Null", "#NULL!", "None", "none", "missing"};
  const bool repeats_a_sign = !cell.empty() &&
                              std::string_view(".-*?_").find(cell[0]) != std::string_view::npos &&
                              cell.find_first_not_of(cell[0]) == std::string_view::npos;
  return repeats_a_sign || std::ranges::find(marks, cell) != marks.end();
}

bool is_error_value(std::string_view cell) {
  return cell.size() > 2 && cell[0] == '#' &&
         cell.find_first_not_of("#ABCDEFGHIJKLMNOPQRSTUVWXYZ/0!?") == std::string_view::npos;
}

bool is_total_label(std::string_view cell) {
  const std::string label = folded(cell);
  return label == "total" || label == "totals" || label == "grand total";
}

std::optional<Number> parse_number(std::string_view cell, char decimal_mark) {
  if (decimal_mark == '.') {
    if (const std::optional<double> value = parse_plain(cell)) return Number{*value};
  }
  return parse_dressed(cell, decimal_mark);
}

bool is_number(std::string_view cell) { return parse_number(cell, '.') || parse_number(cell, ','); }

bool is_word(std::string_view cell) {
  return !is_missing_mark(cell) && !is_gap_mark(cell) && !is_number(cell);
}

bool is_long_integer(std::string_view cell) {
  take_front(cell, {"-", "+"});
  if (cell.size() < 16 || !std::ranges::all_of(cell, is_digit)) return false;
  const std::optional<double> value = parse_plain(cell);
  // Zeros at the end show a quantity that was rounded already.
  return !value || (*value >= 0x1p53 && cell.find_last_not_of('0') >= 15);
}

bool looks_like_date(std::string_view cell) {
  const std::size_t first = take_while(cell, is_digit).size();
  const std::string_view separator = take_front(cell, {"-", "/", "."});
  if (first == 0 || first > 4 || separator.empty()) return false;
  const std::size_t month = std::min(cell.find(separator), cell.size());
  if (month == cell.size()) return first == 4 && month == 2 && separator == "-" && cell <= "12";
  cell.remove_prefix(month + 1);
  const std::size_t last = take_while(cell, is_digit).size();
  return month >= 1 && month <= 3 &&
         (first == 4 ? last == 1 || last == 2 : first <= 2 && (last == 2 || last == 4));
}

}  // namespace weft
