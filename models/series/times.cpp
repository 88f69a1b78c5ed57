#include <weft/io/text/cells.hpp>
#include <weft/io/text/words.hpp>
#include <weft/models/series/moments.hpp>
#include <weft/models/series/times.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

constexpr double seconds_a_day = 86400;

/// Counts Mondays to Fridays; NaN on a weekend.
double working_day(const Moment& moment) {
  const double since_a_monday =
      static_cast<double>(moment.days) + std::floor(moment.seconds / seconds_a_day) + 3;
  const double weeks = std::floor(since_a_monday / 7);
  const double weekday = since_a_monday - 7 * weeks;
  return weekday < 5 ? 5 * weeks + weekday : std::nan("");
}

/// Numbers such as 202401, 20240131 or 202401311830 as text, if all of them are dates.
std::optional<Column> as_compact_dates(const Column& column) {
  std::vector<std::string> dates;
  for (Index row = 0; row < column.size(); ++row) {
    std::string text = column.text(row);
    const std::size_t size = text.size();
    if (size < 6 || size > 14 || size % 2 != 0 || text < "18" || text >= "22") return std::nullopt;
    if (size > 8) text.append(14 - size, '0').insert(12, ":").insert(10, ":").insert(8, " ");
    if (!parse_moment(text, DateOrder::year_first)) return std::nullopt;
    dates.push_back(std::move(text));
  }
  return Column::of_text(column.name(), dates);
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
std::string_view doubt_about(const std::vector<Moment>& moments, const Timeline& timeline) {
  const auto [first, last] = std::ranges::minmax(timeline.calendars[1]);
  if (moments[0].year_digits == 2 && first < 12 * 1980 && last >= 12 * 2058)
    return "has two-digit years that do not show their century; write them with four digits";
  if (moments[0].year_digits == 0 && !std::ranges::is_sorted(timeline.times))
    return "has no year or no date, and does not run forwards; add them, or pass --time none";
  return "";
}

}  // namespace

std::vector<Timeline> read_times(const Column& column) {
  if (column.kind() == Column::Kind::numbers) {
    if (const std::optional<Column> dates = as_compact_dates(column)) return read_times(*dates);
    const std::vector<double> times(column.numbers().begin(), column.numbers().end());
    return {{times, {times}}};
  }
  if (const std::optional<Column> numbers = as_long_integers(column)) return read_times(*numbers);
  std::vector<Timeline> readings;
  std::string_view doubt;
  Index furthest = 0;
  for (const DateOrder order :
       {DateOrder::day_first, DateOrder::month_first, DateOrder::year_first}) {
    const std::vector<Moment> moments = moments_of(column, order);
    furthest = std::max(furthest, std::ssize(moments));
    if (std::ssize(moments) < column.size()) continue;
    Timeline timeline = timeline_of(moments);
    const std::string_view own_doubt = doubt_about(moments, timeline);
    if (own_doubt.empty()) readings.push_back(std::move(timeline));
    doubt = own_doubt;
    if (std::ranges::none_of(moments, &Moment::rests_on_order)) break;
  }
  if (!readings.empty()) return readings;
  if (furthest == column.size()) fail("column {} {}", in_quotes(column.name()), doubt);
  fail(
      "row {}, column {}: {} is not a time that can be put in order; write dates as 2024-03-31 "
      "or 2024-03-31 18:30:00, or pass --time none",
      furthest + 1, in_quotes(column.name()), in_quotes(column.text(furthest)));
}

}  // namespace weft
