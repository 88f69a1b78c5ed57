#include <weft/io/text/dates.hpp>
#include <weft/io/text/scan.hpp>
#include <weft/models/series/moments.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <string>
#include <utility>
#include <vector>

namespace weft {
namespace {

namespace chrono = std::chrono;

bool is_small_letter(char c) { return c >= 'a' && c <= 'z'; }

/// Some digits; -1 for none, or for more than any part of a time has.
int number_in(std::string_view digits) {
  int number = -1;
  if (digits.size() <= 4) std::from_chars(digits.begin(), digits.end(), number);
  return number;
}

/// "z", "utc", "est", "+01:00" or "gmt-0500", as seconds ahead of UTC.
int take_zone(std::string_view& text) {
  take_prefix(text, " ");
  constexpr std::array<std::pair<std::string_view, int>, 11> named{{{"cet", 1},
                                                                    {"cest", 2},
                                                                    {"bst", 1},
                                                                    {"est", -5},
                                                                    {"edt", -4},
                                                                    {"cst", -6},
                                                                    {"cdt", -5},
                                                                    {"mst", -7},
                                                                    {"mdt", -6},
                                                                    {"pst", -8},
                                                                    {"pdt", -7}}};
  for (const auto& [name, hours] : named) {
    if (take_prefix(text, name)) return 3600 * hours;
  }
  if (!take_prefix(text, "utc") && !take_prefix(text, "gmt")) take_prefix(text, "z");
  if (!text.starts_with('+') && !text.starts_with('-')) return 0;
  const int sign = std::exchange(text, text.substr(1))[0] == '-' ? -1 : 1;
  const std::string_view digits = take_while(text, is_digit);
  const std::string_view minutes = take_prefix(text, ":")
                                       ? take_while(text, is_digit)
                                       : digits.substr(std::min<std::size_t>(digits.size(), 2));
  return sign * (3600 * number_in(digits.substr(0, 2)) + 60 * std::max(number_in(minutes), 0));
}

/// Gives "t183000", "t18" and "6 pm" the colons that mark a time of day.
void add_colons(std::string& text) {
  if (text.find(':') != std::string::npos) return;
  if (const std::size_t half = std::min(text.find("am"), text.find("pm"));
      half != std::string::npos) {
    text.insert(text.find_last_of("0123456789", half) + 1, ":00");
    return;
  }
  const std::size_t mark = text.find('t', 8);
  if (mark == std::string::npos || !is_digit(text[mark - 1])) return;
  std::string_view rest = std::string_view(text).substr(mark + 1);
  const std::size_t length = take_while(rest, is_digit).size();
  if (length == 6) text.insert(mark + 5, ":");
  if (length >= 2) text.insert(mark + 3, length == 2 ? ":00" : ":");
}

/// Cuts the time of day out of a text, and gives its seconds.
std::optional<double> take_clock(std::string& text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos) return 0;
  const std::size_t start = colon == 0 ? 0 : text.find_last_not_of("0123456789", colon - 1) + 1;
  std::string_view rest = std::string_view(text).substr(start);
  int hour = number_in(take_while(rest, is_digit));
  take_prefix(rest, ":");
  const int minute = number_in(take_while(rest, is_digit));
  const int second = take_prefix(rest, ":") ? number_in(take_while(rest, is_digit)) : 0;
  double fraction = 0;
  if (rest.size() > 1 && (rest[0] == '.' || rest[0] == ',') && is_digit(rest[1])) {
    rest.remove_prefix(1);
    const std::string decimals = "." + std::string(take_while(rest, is_digit));
    std::from_chars(decimals.data(), decimals.data() + decimals.size(), fraction);
  }
  take_prefix(rest, " ");
  if (const bool is_afternoon = take_prefix(rest, "pm"); is_afternoon || take_prefix(rest, "am"))
    hour = hour < 0 || hour > 12 ? -1 : hour % 12 + (is_afternoon ? 12 : 0);
  const int zone = take_zone(rest);
  // Without a date, it may be a length of time.
  const bool has_date = start > 0 || !rest.empty();
  if (hour < 0 || (hour > 24 && has_date) || minute < 0 || minute > 59 || second < 0 || second > 60)
    return std::nullopt;
  text = text.substr(0, start) + " " + std::string(rest);
  return 3600.0 * hour + 60 * minute + second + fraction - zone;
}

/// The words and numbers of a date.
struct Spelling {
  std::vector<std::string_view> numbers{};
  std::optional<int> month{};
  /// The first letter of a word such as "Q", "week" or "M", which says what a number counts.
  char period = 0;
  bool has_points = false;
  bool has_hyphens = false;
};

std::optional<Spelling> spelling_of(std::string_view text) {
  constexpr std::array<std::string_view, 7> fillers{"t", "st", "nd", "rd", "th", "of", "at"};
  constexpr std::array<std::string_view, 10> periods{"q", "qtr", "quarter", "h",    "s",
                                                     "m", "w",   "wk",      "week", "d"};
  Spelling spelling;
  while (!text.empty()) {
    if (is_digit(text[0])) {
      spelling.numbers.push_back(take_while(text, is_digit));
    } else if (const std::string_view word = take_while(text, is_small_letter); word.empty()) {
      spelling.has_points = spelling.has_points || text[0] == '.';
      spelling.has_hyphens = spelling.has_hyphens || text[0] == '-';
      text.remove_prefix(1);
    } else if (month_named(word) && !spelling.month) {
      spelling.month = month_named(word);
    } else if (std::ranges::count(periods, word) > 0 && spelling.period == 0) {
      spelling.period = word[0];
    } else if (std::ranges::count(fillers, word) == 0 && !is_weekday_name(word)) {
      return std::nullopt;
    }
  }
  std::vector<std::string_view>& numbers = spelling.numbers;
  if (numbers.size() == 1 && (numbers[0].size() == 6 || numbers[0].size() == 8)) {
    const std::string_view all = numbers[0];
    numbers = {all.substr(0, 4), all.substr(4, 2), all.size() == 8 ? all.substr(6) : "1"};
  }
  return spelling;
}

/// Takes the year out of the numbers, and leaves the rest with the month before the day.
std::optional<std::string_view> take_year(Spelling& spelling, DateOrder order) {
  std::vector<std::string_view>& numbers = spelling.numbers;
  const bool is_all_numbers = !spelling.month && spelling.period == 0;
  const bool may_lead =
      is_all_numbers && numbers.size() == 3 && spelling.has_hyphens && numbers[2].size() <= 2;
  const bool leads = numbers[0].size() == 4 || (may_lead && order == DateOrder::year_first);
  const std::string_view year = leads ? numbers.front() : numbers.back();
  numbers.erase(leads ? numbers.begin() : numbers.end() - 1);
  if (year.size() != 4 && (year.size() != 2 || (is_all_numbers && numbers.size() < 2)))
    return std::nullopt;
  if (leads || !is_all_numbers || numbers.size() != 2) return year;
  if (order == DateOrder::year_first || (order == DateOrder::month_first && spelling.has_points))
    return std::nullopt;
  if (order == DateOrder::day_first) std::swap(numbers[0], numbers[1]);
  return year;
}

std::optional<chrono::sys_days> first_day_of(chrono::year year, const Spelling& spelling) {
  std::vector<int> parts;
  if (spelling.month) parts.push_back(*spelling.month);
  std::ranges::transform(spelling.numbers, std::back_inserter(parts), number_in);
  if (parts.size() > 2 || (spelling.period != 0 && (parts.empty() || spelling.month)))
    return std::nullopt;
  parts.resize(2, 1);
  int count = parts[0];
  const int day = parts[1];
  if (count < 1 || day < 1 || day > 31) return std::nullopt;
  if (spelling.period == 'd' && count <= 366)
    return chrono::sys_days(year / 1 / 1) + chrono::days(count - 1);
  if (spelling.period == 'w' && count <= 53) {
    const chrono::sys_days in_first_week = year / 1 / 4;
    return in_first_week - (chrono::weekday(in_first_week) - chrono::Monday) +
           chrono::days(7 * (count - 1) + day - 1);
  }
  if (spelling.period == 'q') count = 3 * count - 2;
  if (spelling.period == 'h' || spelling.period == 's') count = 6 * count - 5;
  const chrono::year_month_day date = year / std::min(count, 13) / day;
  return date.ok() ? std::optional<chrono::sys_days>(date) : std::nullopt;
}

}  // namespace

std::optional<Moment> parse_moment(std::string_view text, DateOrder order) {
  std::string plain(text);
  for (char& c : plain) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  add_colons(plain);
  const std::optional<double> seconds = take_clock(plain);
  std::optional<Spelling> spelling = spelling_of(plain);
  if (!seconds || !spelling) return std::nullopt;
  Moment moment{.seconds = *seconds, .has_month = spelling->month.has_value()};
  int year = 1970;
  if (!spelling->numbers.empty()) {
    moment.rests_on_order = spelling->numbers.size() == 3 && spelling->numbers[0].size() != 4;
    const std::optional<std::string_view> digits = take_year(*spelling, order);
    if (!digits) return std::nullopt;
    moment.year_digits = static_cast<int>(digits->size());
    year = number_in(*digits);
    if (digits->size() == 2) year = full_year(year);
  } else if (!spelling->month && text.find(':') == std::string_view::npos) {
    return std::nullopt;
  }
  const std::optional<chrono::sys_days> day = first_day_of(chrono::year(year), *spelling);
  if (!day) return std::nullopt;
  const chrono::year_month_day date(*day);
  moment.days = day->time_since_epoch().count();
  moment.months = 12 * int{date.year()} + static_cast<int>(unsigned{date.month()}) - 1;
  return moment;
}

}  // namespace weft
