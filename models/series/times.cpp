#include <weft/io/text/cells.hpp>
#include <weft/io/text/words.hpp>
#include <weft/models/series/times.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <ctime>
#include <set>

namespace weft {
namespace {

constexpr double seconds_a_day = 86400;

/// Those with two-digit years come first, since %Y would take "24" for the year 24.
constexpr std::array date_formats{"%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y", "%b-%y",
                                  "%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y",
                                  "%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y", "%d %b %Y", "%b %d, %Y",
                                  "%Y-%m",    "%Y/%m",    "%m/%Y",    "%b %Y"};
constexpr std::array clock_formats{
    "",          " %H:%M",      " %H:%M:%S", "T%H:%M", "T%H:%M:%S", "T%H:%M:%S%z", " %H:%M:%S%z",
    " %I:%M %p", " %I:%M:%S %p"};

struct Moment {
  double seconds;
  int months;
};

/// "18:30:00.000Z" as "18:30:00Z", since strptime reads no parts of a second.
std::string without_zero_fraction(std::string text) {
  const std::size_t point = text.rfind('.');
  if (point == std::string::npos || point < 3 || text[point - 3] != ':') return text;
  return text.erase(point, std::min(text.find_first_not_of('0', point + 1), text.size()) - point);
}

/// "2023-Q4", "Q4 2023", "2023M04" and "2023-W04" as their first day.
std::string as_date(const std::string& text) {
  namespace chrono = std::chrono;
  const std::size_t letter = text.find_first_of("QMW");
  if (text.size() < 6 || text.size() > 8 || (letter != 0 && letter != 4 && letter != 5))
    return without_zero_fraction(text);
  const std::optional<Number> year =
      parse_number(letter == 0 ? text.substr(text.size() - 4) : text.substr(0, 4));
  const std::optional<Number> part =
      parse_number(letter == 0 ? text.substr(1, text.size() - 6) : text.substr(letter + 1));
  if (!year || !part ||
      !(year->value >= 1000 && year->value <= 9999 && part->value >= 1 && part->value <= 53))
    return text;
  const int number = static_cast<int>(part->value);
  if (text[letter] != 'W')
    return fmt::format("{}-{}-1", year->value, text[letter] == 'Q' ? 3 * number - 2 : number);
  const chrono::sys_days in_first_week = chrono::year(static_cast<int>(year->value)) / 1 / 4;
  const chrono::year_month_day day(in_first_week -
                                   (chrono::weekday(in_first_week) - chrono::Monday) +
                                   chrono::weeks(number - 1));
  return fmt::format("{}-{}-{}", int{day.year()}, unsigned{day.month()}, unsigned{day.day()});
}

std::optional<Moment> parse_moment(const std::string& text, const char* date_format) {
  namespace chrono = std::chrono;
  for (const char* clock_format : clock_formats) {
    std::tm parts{};
    parts.tm_mday = 1;
    const char* end =
        strptime(text.c_str(), (std::string(date_format) + clock_format).c_str(), &parts);
    if (end == nullptr || *end != '\0' || parts.tm_year < -900) continue;
    const chrono::year_month_day date(chrono::year(1900 + parts.tm_year),
                                      chrono::month(parts.tm_mon + 1), chrono::day(parts.tm_mday));
    if (!date.ok()) continue;
    const auto days = static_cast<double>(chrono::sys_days(date).time_since_epoch().count());
    return Moment{
        days * seconds_a_day + static_cast<double>(3600 * parts.tm_hour + 60 * parts.tm_min +
                                                   parts.tm_sec - parts.tm_gmtoff),
        12 * parts.tm_year + parts.tm_mon};
  }
  return std::nullopt;
}

/// Counts Mondays to Fridays; NaN on a weekend.
double working_day(double seconds) {
  const double since_a_monday = std::floor(seconds / seconds_a_day) + 3;
  const double weeks = std::floor(since_a_monday / 7);
  const double weekday = since_a_monday - 7 * weeks;
  return weekday < 5 ? 5 * weeks + weekday : std::nan("");
}

/// Numbers such as 20240131 or 202401 as text, if all of them are dates.
std::optional<Column> as_compact_dates(const Column& column) {
  std::vector<std::string> dates;
  for (Index row = 0; row < column.size(); ++row) {
    std::string text = column.text(row);
    if ((text.size() != 6 && text.size() != 8) || text < "18" || text >= "22") return std::nullopt;
    text.insert(6, text.size() == 8 ? "-" : "-1").insert(4, "-");
    if (!parse_moment(text, "%Y-%m-%d")) return std::nullopt;
    dates.push_back(std::move(text));
  }
  return Column::of_text(column.name(), dates);
}

/// strptime takes 68 for 2068 and 69 for 1969, which would put the end of a series before its
/// start.
void require_one_century(const Timeline& timeline, const Column& column) {
  const auto [first, last] = std::ranges::minmax(timeline.calendars[1]);
  if (first >= 12 * 80 || last < 12 * 158) return;
  fail("the two-digit years in column {} do not show their century; write them with four digits",
       in_quotes(column.name()));
}

}  // namespace

std::vector<Timeline> read_times(const Column& column) {
  for (Index row = 0; row < column.size(); ++row) {
    if (column.is_missing(row))
      fail("row {} has no time in column {}; fill it in or delete the row", row + 1,
           in_quotes(column.name()));
  }
  if (column.kind() == Column::Kind::numbers) {
    if (const std::optional<Column> dates = as_compact_dates(column)) return read_times(*dates);
    const std::vector<double> times(column.numbers().begin(), column.numbers().end());
    return {{times, {times}}};
  }
  std::vector<Timeline> readings;
  Index furthest = 0;
  for (const char* format : date_formats) {
    Timeline timeline{{}, {{}, {}, {}}};
    for (Index row = 0; row < column.size(); ++row) {
      const std::optional<Moment> moment = parse_moment(as_date(column.text(row)), format);
      if (!moment) break;
      timeline.times.push_back(moment->seconds);
      timeline.calendars[0].push_back(moment->seconds);
      timeline.calendars[1].push_back(moment->months);
      timeline.calendars[2].push_back(working_day(moment->seconds));
    }
    furthest = std::max(furthest, std::ssize(timeline.times));
    if (std::ssize(timeline.times) < column.size()) continue;
    if (std::string_view(format).ends_with("%y")) require_one_century(timeline, column);
    readings.push_back(std::move(timeline));
  }
  if (readings.empty()) {
    fail(
        "row {}, column {}: {} is not a time that can be put in order; write dates as 2024-03-31 "
        "or 2024-03-31 18:30:00, or pass --time none",
        furthest + 1, in_quotes(column.name()), in_quotes(column.text(furthest)));
  }
  return readings;
}

bool looks_like_times(const Column& column) {
  const std::set<std::string> names{"t",       "time",  "date", "datetime", "timestamp", "year",
                                    "quarter", "month", "week", "day",      "period"};
  if (names.contains(lowered(column.name()))) return true;
  if (column.kind() != Column::Kind::text || column.levels().empty()) return false;
  const std::string first = as_date(column.levels()[0]);
  return looks_like_date(first) || std::ranges::any_of(date_formats, [&](const char* format) {
           return parse_moment(first, format).has_value();
         });
}

}  // namespace weft
