#include <weft/io/text/option_names.hpp>
#include <weft/io/text/unicode.hpp>
#include <weft/io/words.hpp>
#include <weft/models/series/joined_times.hpp>
#include <weft/models/series/series.hpp>
#include <weft/models/series/times.hpp>
#include <weft/models/series/windows.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace weft {
namespace {

struct Ordering {
  std::vector<Index> rows;
  /// The position of the first row after a step that is out of line, or 0.
  Index gap = 0;
};

Index first_uneven_step(const std::vector<double>& times, const std::vector<Index>& rows) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < rows.size(); ++i)
    steps.push_back(times[rows[i]] - times[rows[i - 1]]);
  if (steps.empty()) return 0;
  if (std::ranges::any_of(steps, [](double step) { return !(step > 0); })) return 1;
  std::vector<double> sorted = steps;
  std::ranges::sort(sorted);
  // Fractions of a year are often rounded, so a step may be off by a quarter.
  const double usual = sorted[(sorted.size() - 1) / 2];
  const auto odd =
      std::ranges::find_if(steps, [&](double step) { return std::abs(step - usual) > usual / 4; });
  return odd == steps.end() ? 0 : odd - steps.begin() + 1;
}

Ordering order_by(const Timeline& timeline, const Column& column, const TimeColumns& parts) {
  Ordering order{std::vector<Index>(timeline.times.size())};
  std::iota(order.rows.begin(), order.rows.end(), 0);
  const auto time_of = [&](Index row) { return timeline.times[row]; };
  std::ranges::stable_sort(order.rows, {}, time_of);
  if (const auto twin = std::ranges::adjacent_find(order.rows, {}, time_of);
      twin != order.rows.end()) {
    fail(
        "rows {} and {} have the same time {} in column {}; keep one, name another column with {}, "
        "or pass {}",
        twin[0] + 1, twin[1] + 1, in_quotes(time_text(parts, *twin)), in_quotes(column.name()),
        option("SeriesOptions::time"), without_times());
  }
  for (const std::vector<double>& calendar : timeline.calendars) {
    const Index gap = first_uneven_step(calendar, order.rows);
    if (gap == 0) return {order.rows};
    order.gap = std::max(order.gap, gap);
  }
  return order;
}

std::vector<Index> rows_in_time_order(const TimeColumns& parts, bool allow_gaps) {
  const Column column = joined_times(parts);
  std::vector<Ordering> orders;
  for (const Timeline& timeline : read_times(column))
    orders.push_back(order_by(timeline, column, parts));
  if (wraps_around(parts)) {
    fail(
        "column {} starts again in the middle of the rows, as the months of a financial year do; "
        "if they are in order, pass {}",
        in_quotes(parts.back().column->name()), without_times());
  }
  if (std::ranges::count(orders, 0, &Ordering::gap) > 0)
    std::erase_if(orders, [](const Ordering& order) { return order.gap > 0; });
  const auto& [rows, gap] = *std::ranges::max_element(orders, {}, &Ordering::gap);
  if (std::ranges::count(orders, rows, &Ordering::rows) < std::ssize(orders)) {
    fail("the dates in column {} could have the day or the month first; write them as 2024-03-31",
         in_quotes(column.name()));
  }
  if (gap > 0 && !allow_gaps) {
    fail(
        "column {} has a gap or an uneven step, from {} in row {} to {} in row {}; add the missing "
        "rows, or pass {}",
        in_quotes(column.name()), in_quotes(time_text(parts, rows[gap - 1])), rows[gap - 1] + 1,
        in_quotes(time_text(parts, rows[gap])), rows[gap] + 1, option("SeriesOptions::allow_gaps"));
  }
  return rows;
}

TimeColumns time_columns(const Table& table, const Column* series, const std::string& names) {
  if (names.empty()) return find_time_columns(table, series);
  return names == "none" && table.find(names) == nullptr ? TimeColumns()
                                                         : named_time_columns(table, names);
}

/// "time" may be a measured one, such as that of a race. Its values are then not evenly spaced.
bool holds_measured_times(const Column& column) {
  const std::string name = folded(column.name());
  if (column.kind() != Column::Kind::numbers || (name != "time" && name != "t" && name != "period"))
    return false;
  const std::vector<double> times(column.numbers().begin(), column.numbers().end());
  std::vector<Index> rows(times.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (std::ranges::any_of(times, [](double x) { return std::isnan(x); })) return true;
  std::ranges::sort(rows, {}, [&](Index row) { return times[row]; });
  return first_uneven_step(times, rows) > 0;
}

/// The last column, or if that holds times or nothing, the last one of other numbers.
const Column& likely_series(const Table& table, const std::string& time) {
  const Column& last = table.columns.back();
  const TimeColumns times =
      time_columns(table, time.empty() && holds_measured_times(last) ? &last : nullptr, time);
  const auto may_be_series = [&](const Column& column) {
    return std::ranges::count(times, &column, &TimeColumn::column) == 0 && !tells_time(column) &&
           !column.is_blank();
  };
  if (may_be_series(last)) return last;
  for (auto column = table.columns.rbegin(); column != table.columns.rend(); ++column) {
    if (column->kind() != Column::Kind::text && may_be_series(*column)) return *column;
  }
  return last;
}

}  // namespace

Series read_series(const Table& table, const SeriesOptions& options) {
  if (table.rows() == 0) fail("{} has no rows", table.source);
  const Column& values =
      options.column.empty() ? likely_series(table, options.time) : table[options.column];
  Column column = values;
  Series series{.name = column.name(), .notices = table.notices};
  if (options.column.empty() && &values != &table.columns.back()) {
    series.notices.push_back(
        fmt::format("the last column holds times or nothing, so the series is {}; {} names another",
                    in_quotes(series.name), option("SeriesOptions::column")));
  }
  const std::span<const double> numbers = column.numbers();
  if (const auto gap = std::ranges::find_if(numbers, [](double x) { return !std::isfinite(x); });
      gap != numbers.end()) {
    fail("{} row {}, column {}: the series has a gap; fill in the value, or cut the series there",
         table.source, gap - numbers.begin() + 1, in_quotes(column.name()));
  }
  if (table.first_empty_row > 0 && table.columns.size() == 1) {
    fail("{} line {}: the series has a gap; fill in the value, or delete the line", table.source,
         table.first_empty_row);
  }
  if (const TimeColumns times = time_columns(table, &values, options.time); !times.empty()) {
    const std::vector<Index> rows = rows_in_time_order(times, options.allow_gaps);
    if (!std::ranges::is_sorted(rows))
      series.notices.push_back(fmt::format("the rows were put in the order of column {}",
                                           in_quotes(times[0].column->name())));
    column = column.select(rows);
  } else if (table.columns.size() > 1 && options.time.empty()) {
    series.notices.emplace_back(fmt::format(
        "no column of times was found, so the first row is taken as the oldest; {} names one",
        option("SeriesOptions::time")));
  }
  series.values.assign(column.numbers().begin(), column.numbers().end());
  return series;
}

std::vector<double> sample_ticks(std::span<const double> values, double threshold) {
  std::vector<double> kept;
  for (const double value : values) {
    if (kept.empty() || std::abs(value - kept.back()) > threshold) kept.push_back(value);
  }
  return kept;
}

std::string to_string(Window window) {
  constexpr std::array names{"values", "changes", "signs"};
  return names.at(static_cast<std::size_t>(window));
}

Table sliding_windows(std::span<const double> values, Index lags, Window window, Index first) {
  if (lags < 1 || first < first_window(lags, window) || first > std::ssize(values)) {
    fail("a series of {} values has no window of {} lags at position {}", values.size(), lags,
         first);
  }
  if (const auto gap = std::ranges::find_if(values, [](double x) { return !std::isfinite(x); });
      gap != values.end()) {
    fail("value {} of the series is {}; fill it in", gap - values.begin() + 1, *gap);
  }
  const auto steps_back = [&](Index lag) {
    std::vector<double> steps;
    for (Index i = first - lag; i < std::ssize(values) - lag; ++i) {
      const double step = window == Window::values ? values[i] : values[i] - values[i - 1];
      steps.push_back(window == Window::signs && step != 0 ? std::copysign(1.0, step) : step);
    }
    return steps;
  };
  Table table{.source = "the series"};
  for (Index lag = 1; lag <= lags; ++lag)
    table.columns.push_back(Column::of_numbers(fmt::format("lag{}", lag), steps_back(lag)));
  if (window != Window::signs) {
    table.columns.push_back(Column::of_numbers("next", steps_back(0)));
    return table;
  }
  std::vector<std::int32_t> codes;
  for (const double sign : steps_back(0)) codes.push_back(static_cast<std::int32_t>(sign) + 1);
  table.columns.push_back(Column::of_codes("next", std::move(codes), {"down", "level", "up"}));
  return table;
}

}  // namespace weft
