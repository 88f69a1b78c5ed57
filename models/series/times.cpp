#include <weft/io/text/cells.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/words.hpp>
#include <weft/models/series/moments.hpp>
#include <weft/models/series/times.hpp>

#include <algorithm>
#include <cmath>
#include <map>

namespace weft {
namespace {

constexpr double seconds_a_day = 86400;

/// Counts Mondays to Fridays; NaN on a weekend.
double working_day(const Moment& moment) {
  const double since_a_monday = static_cast<double>(moment.days) + 3;
  const double weeks = std::floor(since_a_monday / 7);
  const double weekday = since_a_monday - 7 * weeks;
  return weekday < 5 ? 5 * weeks + weekday : std::nan("");
}

/// Numbers such as 202401, 20240131 or 202401311830 as text, if all of them are dates.
std::optional<Column> as_compact_dates(const Column& column, std::string_view century) {
  std::vector<std::string> dates;
  for (Index row = 0; row < column.size(); ++row) {
    std::string text = std::string(century) + column.text(row);
    const std::size_t size = text.size();
    if (size < 6 || size > 14 || size % 2 != 0 || text.find('.') != std::string::npos ||
        text < "18" || text >= "22")
      return std::nullopt;
    if (size > 8) text.append(14 - size, '0').insert(12, ":").insert(10, ":").insert(8, " ");
    if (!parse_moment(text, DateOrder::year_first)) return std::nullopt;
    dates.push_back(std::move(text));
  }
  return Column::of_text(column.name(), dates);
}

/// Numbers such as 6.2022 as 202206, if all of them are a month and a year.
std::optional<Column> as_months_of_years(const Column& column) {
  std::vector<double> times;
  for (const double x : column.numbers()) {
    const double year = 10000 * (x - std::floor(x));
    if (x < 1 || x >= 13 || std::abs(year - std::round(year)) > 1e-6 || year < 1900 || year > 2100)
      return std::nullopt;
    times.push_back(100 * std::round(year) + std::floor(x));
  }
  const auto [first, last] = std::ranges::minmax(column.numbers());
  return last - first < 0.5 ? std::nullopt
                            : std::optional(Column::of_numbers(column.name(), times));
}

/// Counts the periods in numbers such as 2020.4, 20204 or 202052, which are a year and, in their
/// last digits, a period of it. Years of weeks or of days may differ in length by one.
std::optional<std::vector<double>> periods_in(const std::vector<double>& times, double scale,
                                              double base) {
  std::vector<std::pair<double, double>> parts;
  std::map<double, double> year_ends;
  for (const double time : times) {
    const double whole = std::round(time * scale);
    const auto& [year, period] =
        parts.emplace_back(std::floor(whole / base), std::fmod(whole, base));
    if (std::abs(time * scale - whole) > 1e-6 || year < 1800 || year > 2200) return std::nullopt;
    year_ends[year] = std::max(year_ends[year], period);
  }
  const auto [first, last] = std::ranges::minmax(parts, {}, &std::pair<double, double>::second);
  std::map<double, double> year_starts;
  double count = 0;
  for (auto year = static_cast<int>(year_ends.begin()->first); year <= year_ends.rbegin()->first;
       ++year) {
    const bool is_short = last.second > 52 && year_ends[year] == last.second - 1;
    year_starts[year] =
        std::exchange(count, count + last.second - first.second + (is_short ? 0 : 1));
  }
  std::vector<double> counts;
  counts.reserve(parts.size());
  for (const auto& [year, period] : parts) counts.push_back(year_starts[year] + period);
  return counts;
}

std::vector<Timeline> read_numbers(const Column& column) {
  if (const std::optional<Column> months = as_months_of_years(column)) return read_times(*months);
  if (const std::optional<Column> dates = as_compact_dates(column, "")) return read_times(*dates);
  const std::vector<double> times(column.numbers().begin(), column.numbers().end());
  Timeline timeline{times, {times}};
  // Other calendars keep the order of the numbers, and only explain their steps.
  for (const auto& [scale, base] : {std::pair{10, 10}, {100, 100}, {1, 10}, {1, 100}, {1, 1000}}) {
    if (auto periods = periods_in(times, scale, base))
      timeline.calendars.push_back(std::move(*periods));
  }
  if (const std::optional<Column> dates = as_compact_dates(column, "20"))
    std::ranges::move(read_times(*dates)[0].calendars, std::back_inserter(timeline.calendars));
  return {timeline};
}

/// Nanoseconds since 1970 are read as text, since a double rounds them. That does no harm here.
std::optional<Column> as_long_integers(const Column& column) {
  if (!std::ranges::all_of(column.levels(), is_long_integer)) return std::nullopt;
  std::vector<double> numbers(column.size());
  for (Index row = 0; row < column.size(); ++row)
    numbers[row] = parse_number(column.text(row)).value_or(Number{0}).value;
  return Column::of_numbers(column.name(), std::move(numbers));
}

/// As many of the rows as can be read in this order, from the first on.
std::vector<Moment> moments_of(const Column& column, DateOrder order) {
  std::vector<Moment> moments;
  for (const std::int32_t code : column.codes()) {
    const std::optional<Moment> moment = parse_moment(column.levels()[code], order);
    if (!moment ||
        (!moments.empty() && (moment->year_digits == 0) != (moments[0].year_digits == 0)))
      break;
    moments.push_back(*moment);
  }
  return moments;
}

/// Counting from the first day leaves the digits for parts of a second.
Timeline timeline_of(const std::vector<Moment>& moments) {
  Timeline timeline{{}, {{}, {}, {}}};
  for (const Moment& moment : moments) {
    timeline.times.push_back(static_cast<double>(moment.days - moments[0].days) * seconds_a_day +
                             moment.seconds);
    timeline.calendars[1].push_back(moment.months);
    timeline.calendars[2].push_back(working_day(moment));
  }
  timeline.calendars[0] = timeline.times;
  return timeline;
}

/// Why these moments cannot be put in order, or nothing.
std::string doubt_about(const std::vector<Moment>& moments, const Timeline& timeline) {
  const auto [first, last] = std::ranges::minmax(timeline.calendars[1]);
  if (moments[0].year_digits == 2 && first < 12 * 1980 && last >= 12 * 2058)
    return "has two-digit years that do not show their century; write them with four digits";
  if (moments[0].year_digits == 0 && !std::ranges::is_sorted(timeline.times) &&
      !std::ranges::is_sorted(timeline.times, std::greater()))
    return fmt::format("has no year or no date, and is not in order; add them, or pass {}",
                       without_times());
  return "";
}

}  // namespace

std::vector<Timeline> read_times(const Column& column) {
  if (column.kind() == Column::Kind::numbers) return read_numbers(column);
  if (const std::optional<Column> numbers = as_long_integers(column)) return read_times(*numbers);
  std::vector<Timeline> readings;
  std::string doubt;
  Index furthest = 0;
  for (const DateOrder order :
       {DateOrder::day_first, DateOrder::month_first, DateOrder::year_first}) {
    const std::vector<Moment> moments = moments_of(column, order);
    furthest = std::max(furthest, std::ssize(moments));
    if (std::ssize(moments) < column.size()) continue;
    Timeline timeline = timeline_of(moments);
    const std::string own_doubt = doubt_about(moments, timeline);
    if (own_doubt.empty()) readings.push_back(std::move(timeline));
    doubt = own_doubt;
    if (std::ranges::none_of(moments, &Moment::rests_on_order)) break;
  }
  if (!readings.empty()) return readings;
  if (furthest == column.size()) fail("column {} {}", in_quotes(column.name()), doubt);
  fail(
      "row {}, column {}: {} is not a time that can be put in order; write dates as 2024-03-31 or "
      "2024-03-31 18:30:00, or pass {}",
      furthest + 1, in_quotes(column.name()), in_quotes(column.text(furthest)), without_times());
}

std::string without_times() {
  return option_spelled(R"(SeriesOptions::time = "none")", "--time none");
}

}  // namespace weft
