#include <weft/io/text/dates.hpp>
#include <weft/io/words.hpp>
#include <weft/models/series/joined_times.hpp>
#include <weft/models/series/moments.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

bool holds_numbers(const TimeColumn& part) { return part.column->kind() == Column::Kind::numbers; }

/// Each column counts within the one before it, as periods do within years.
Column as_one_count(const TimeColumns& columns, const std::string& name) {
  std::vector<double> times(columns[0].column->size());
  for (const auto& [column, role] : columns) {
    const std::span<const double> numbers = column->numbers();
    std::vector<double> values(numbers.begin(), numbers.end());
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    const double cycle =
        values.back() - values[0] + (values.size() > 1 ? values[1] - values[0] : 1);
    for (std::size_t row = 0; row < times.size(); ++row)
      times[row] = times[row] * cycle + (numbers[row] - values[0]);
  }
  return Column::of_numbers(name, std::move(times));
}

/// As 202405, since not all number their weeks as ISO does.
Column as_years_and_weeks(const TimeColumns& columns, const std::string& name) {
  std::vector<double> times(columns[0].column->size());
  for (std::size_t row = 0; row < times.size(); ++row)
    times[row] =
        100 * full_year(columns[0].column->numbers()[row]) + columns[1].column->numbers()[row];
  return Column::of_numbers(name, std::move(times));
}

/// Spells one column's part of a time so that it can follow the parts before it.
class PartSpeller {
 public:
  using Role = TimeColumn::Role;

  PartSpeller(const TimeColumns& columns, std::size_t position)
      : part_(columns[position]),
        before_(position > 0 ? columns[position - 1].role : Role::none),
        is_last_(position + 1 == columns.size()),
        largest_(holds_numbers(part_) ? std::ranges::max(part_.column->numbers()) : 0) {}

  std::string operator()(Index row) const {
    const std::string text = part_.column->text(row);
    if (!holds_numbers(part_)) return " " + (part_.role == Role::clock ? with_colons(text) : text);
    const double number = part_.column->numbers()[row];
    switch (part_.role) {
      case Role::year: return fmt::format("{}", full_year(number));
      case Role::week: return " W" + text;
      case Role::quarter: return " Q" + text;
      case Role::day: return (before_ == Role::year ? " D" : " ") + text;
      case Role::minute:
      case Role::second: return ":" + text;
      case Role::date:
      case Role::month: return " " + text;
      default: return is_last_ ? as_clock(number) : " " + text;
    }
  }

 private:
  /// From hours, from 1830 or 183000, or from the number of a period within the day.
  [[nodiscard]] std::string as_clock(double number) const {
    double seconds = 3600 * number;
    if (part_.role == Role::period) {
      seconds = std::round((number - 1) / largest_ * 86400);
    } else if (largest_ >= 100) {
      const double clock = largest_ > 2400 ? number : 100 * number;
      seconds = 3600 * std::floor(clock / 10000) + 60 * std::fmod(std::floor(clock / 100), 100) +
                std::fmod(clock, 100);
    }
    return fmt::format(" {}:{}:{}", std::floor(seconds / 3600),
                       std::fmod(std::floor(seconds / 60), 60), std::fmod(seconds, 60));
  }

  TimeColumn part_;
  Role before_;
  bool is_last_;
  double largest_;
};

Column as_one_date(const TimeColumns& columns, const std::string& name) {
  std::vector<std::string> texts(columns[0].column->size());
  for (std::size_t position = 0; position < columns.size(); ++position) {
    const PartSpeller spell(columns, position);
    for (Index row = 0; row < std::ssize(texts); ++row) texts[row] += spell(row);
  }
  return Column::of_text(name, texts);
}

}  // namespace

Column joined_times(const TimeColumns& columns) {
  using enum TimeColumn::Role;
  std::vector<std::string> names;
  for (const auto& [column, role] : columns) {
    names.push_back(column->name());
    for (Index row = 0; row < column->size(); ++row) {
      if (column->is_missing(row))
        fail("row {} has no time in column {}; fill it in or delete the row", row + 1,
             in_quotes(column->name()));
    }
  }
  if (columns.size() == 1) return *columns[0].column;
  const std::string name = joined(names, ",");
  if (!std::ranges::all_of(columns, holds_numbers) || columns[0].role == date)
    return as_one_date(columns, name);
  const TimeColumn::Role within = columns[0].role == year ? columns[1].role : none;
  if (within == week && columns.size() == 2) return as_years_and_weeks(columns, name);
  const bool is_of_calendar =
      within == month || within == week || within == quarter || within == day;
  return is_of_calendar ? as_one_date(columns, name) : as_one_count(columns, name);
}

std::string time_text(const TimeColumns& columns, Index row) {
  std::vector<std::string> parts;
  for (const auto& [column, role] : columns) parts.push_back(column->text(row));
  return joined(parts, " ");
}

bool wraps_around(const TimeColumns& columns) {
  using enum TimeColumn::Role;
  const auto& [finest, role] = columns.back();
  if (role == date || role == year || role == count || role == none) return false;
  std::vector<double> places(finest->size());
  for (Index row = 0; row < finest->size(); ++row) {
    places[row] = holds_numbers(columns.back()) ? finest->numbers()[row]
                                                : month_named(finest->text(row)).value_or(0);
  }
  const auto [first, last] = std::ranges::minmax(places);
  const TimeColumns coarser(columns.begin(), columns.end() - 1);
  bool wraps = false;
  for (Index row = 1; row < finest->size(); ++row) {
    if (places[row] == places[row - 1] + 1) continue;
    if (places[row - 1] != last || places[row] != first || last < first + 3) return false;
    wraps = wraps || time_text(coarser, row) == time_text(coarser, row - 1);
  }
  return wraps;
}

}  // namespace weft
