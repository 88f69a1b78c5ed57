#include <weft/io/text/cells.hpp>
#include <weft/io/text/words.hpp>
#include <weft/models/series/moments.hpp>
#include <weft/models/series/time_columns.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace weft {
namespace {

/// What a column tells of the time. A `count` is any number that rises with it.
enum class Role : std::uint8_t {
  date,
  year,
  month,
  week,
  quarter,
  period,
  day,
  clock,
  hour,
  minute,
  second,
  count,
  none
};

constexpr std::array coarsest_first{Role::date,    Role::year,   Role::month,  Role::week,
                                    Role::quarter, Role::period, Role::day,    Role::clock,
                                    Role::hour,    Role::minute, Role::second, Role::count};

bool is_part_of_year(Role role) {
  return role == Role::month || role == Role::week || role == Role::quarter || role == Role::period;
}

Role role_by_name(const Column& column) {
  static const std::map<std::string, Role> roles{
      {"date", Role::date},       {"datetime", Role::date}, {"timestamp", Role::date},
      {"year", Role::year},       {"yr", Role::year},       {"yyyy", Role::year},
      {"month", Role::month},     {"mon", Role::month},     {"mo", Role::month},
      {"mnth", Role::month},      {"week", Role::week},     {"wk", Role::week},
      {"quarter", Role::quarter}, {"qtr", Role::quarter},   {"period", Role::period},
      {"day", Role::day},         {"doy", Role::day},       {"hour", Role::hour},
      {"hr", Role::hour},         {"minute", Role::minute}, {"second", Role::second},
      {"t", Role::count},         {"time", Role::count}};
  const auto found = roles.find(folded(column.name()));
  return found == roles.end() ? Role::none : found->second;
}

/// "18.00.00" as "18:00:00".
std::string with_colons(std::string text) {
  if (text.find(':') == std::string::npos) std::ranges::replace(text, '.', ':');
  return text;
}

Role role_of(const Column& column) {
  const Role named = role_by_name(column);
  if (column.kind() != Column::Kind::text || column.levels().empty()) return named;
  const std::string& first = column.levels()[0];
  const auto is_clock = [](const std::string& level) {
    const std::optional<Moment> moment = parse_moment(with_colons(level), DateOrder::day_first);
    return moment && moment->year_digits == 0 && !moment->has_month;
  };
  if ((named == Role::count || named == Role::hour || first.find(':') != std::string::npos) &&
      is_clock(first))
    return Role::clock;
  for (const DateOrder order : {DateOrder::day_first, DateOrder::month_first}) {
    const std::optional<Moment> moment = parse_moment(first, order);
    // Codes such as "Q12" and "S01" could be read as periods of a two-digit year.
    if (moment && moment->year_digits > 0 && first.size() > 5 && !is_number(first))
      return Role::date;
    if (moment && moment->year_digits == 0 && moment->has_month && named == Role::none)
      return Role::month;
  }
  return looks_like_date(first) ? Role::date : named;
}

/// The number of different times. A column that cannot be used is taken to tell all rows apart.
Index count_times(const TimeColumns& columns) {
  const Index rows = columns[0]->size();
  if (columns.size() == 1 && columns[0]->kind() == Column::Kind::text)
    return std::min(std::ssize(columns[0]->levels()), rows);
  std::vector<std::pair<Index, double>> keys(rows);
  Index count = 0;
  for (const Column* column : columns) {
    const bool is_text = column->kind() == Column::Kind::text;
    if (!is_text && column->kind() != Column::Kind::numbers) return rows;
    for (Index row = 0; row < rows; ++row)
      keys[row].second =
          is_text ? column->codes()[row] : std::fmin(column->numbers()[row], INFINITY);
    std::vector sorted = keys;
    std::ranges::sort(sorted);
    sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
    for (auto& key : keys) key.first = std::ranges::lower_bound(sorted, key) - sorted.begin();
    count = std::ssize(sorted);
  }
  return count;
}

/// Each column counts within the one before it, as periods do within years.
Column as_one_count(const TimeColumns& columns, const std::string& name) {
  std::vector<double> times(columns[0]->size());
  for (const Column* column : columns) {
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

/// A part of a time, as it must be spelled after the parts before it.
std::string spelled_part(const Column& column, Role role, Role before, Index row) {
  const std::string text = column.text(row);
  if (column.kind() == Column::Kind::text)
    return " " + (role == Role::clock ? with_colons(text) : text);
  const double number = column.numbers()[row];
  switch (role) {
    case Role::year:
      return fmt::format(
          "{}", number >= 100 ? number : number + (number < first_short_year ? 2000 : 1900));
    case Role::week: return " W" + text;
    case Role::quarter: return " Q" + text;
    case Role::day: return (before == Role::year ? " D" : " ") + text;
    case Role::minute:
    case Role::second: return ":" + text;
    default: return " " + text;
  }
}

Column as_one_date(const TimeColumns& columns, const std::vector<Role>& roles,
                   const std::string& name) {
  const Column& last = *columns.back();
  const bool ends_in_hours =
      last.kind() == Column::Kind::numbers &&
      (roles.back() == Role::hour || roles.back() == Role::count || roles.back() == Role::none);
  // An hour such as 1830 holds its minutes.
  const bool has_minutes = ends_in_hours && std::ranges::max(last.numbers()) >= 100;
  std::vector<std::string> texts(last.size());
  for (Index row = 0; row < last.size(); ++row) {
    std::string& text = texts[row];
    for (std::size_t i = 0; i + (has_minutes ? 1 : 0) < columns.size(); ++i)
      text += spelled_part(*columns[i], roles[i], i > 0 ? roles[i - 1] : Role::none, row);
    if (has_minutes) {
      text += fmt::format(" {}:{}", std::floor(last.numbers()[row] / 100),
                          std::fmod(last.numbers()[row], 100));
    } else if (ends_in_hours) {
      text += ":00";
    }
    text = std::string(trimmed(text));
  }
  return Column::of_text(name, texts);
}

}  // namespace

TimeColumns find_time_columns(const Table& table, const Column* series) {
  std::map<Role, const Column*> candidates;
  for (const Column& column : table.columns) {
    if (&column != series) candidates.emplace(role_of(column), &column);
  }
  if (const auto count = candidates.find(Role::count); count != candidates.end() &&
                                                       !candidates.contains(Role::date) &&
                                                       count_times({count->second}) == table.rows())
    return {count->second};
  TimeColumns chosen;
  Index times = 0;
  Role last = Role::none;
  for (const Role role : coarsest_first) {
    const auto candidate = candidates.find(role);
    if (times == table.rows() || candidate == candidates.end() ||
        (is_part_of_year(role) && is_part_of_year(last)))
      continue;
    chosen.push_back(candidate->second);
    const Index before = std::exchange(times, count_times(chosen));
    // A month that never changes still says whose days follow; beside a whole date it says nothing.
    const bool is_idle = times == before && (last == Role::date || role == Role::count);
    if (is_idle) chosen.pop_back();
    last = is_idle ? last : role;
  }
  return chosen;
}

bool tells_time(const Column& column) {
  const Role role = role_of(column);
  return role == Role::date || role == Role::year || role == Role::clock || role == Role::day ||
         (is_part_of_year(role) && role != Role::period);
}

Column joined_times(TimeColumns columns) {
  for (const Column* column : columns) {
    for (Index row = 0; row < column->size(); ++row) {
      if (column->is_missing(row))
        fail("row {} has no time in column {}; fill it in or delete the row", row + 1,
             in_quotes(column->name()));
    }
  }
  if (columns.size() == 1) return *columns[0];
  const auto coarseness = [](const Column* column) {
    return std::ranges::find(coarsest_first, role_of(*column));
  };
  if (std::ranges::none_of(columns, [&](const Column* column) {
        return coarseness(column) == coarsest_first.end();
      }))
    std::ranges::stable_sort(columns, {}, coarseness);
  std::vector<Role> roles;
  std::vector<std::string> names;
  for (const Column* column : columns) {
    roles.push_back(role_of(*column));
    names.push_back(column->name());
  }
  const bool are_numbers =
      std::ranges::count(columns, Column::Kind::numbers, &Column::kind) == std::ssize(columns);
  const bool have_calendar =
      roles[0] == Role::date ||
      (roles[0] == Role::year &&
       (roles[1] == Role::day || (is_part_of_year(roles[1]) && roles[1] != Role::period)));
  return are_numbers && !have_calendar ? as_one_count(columns, joined(names, ","))
                                       : as_one_date(columns, roles, joined(names, ","));
}

std::string time_text(const TimeColumns& columns, Index row) {
  std::vector<std::string> parts;
  for (const Column* column : columns) parts.push_back(column->text(row));
  return joined(parts, " ");
}

}  // namespace weft
