#include <weft/io/text/cells.hpp>
#include <weft/io/text/names.hpp>
#include <weft/io/words.hpp>
#include <weft/models/series/moments.hpp>
#include <weft/models/series/time_columns.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace weft {
namespace {

using Role = TimeColumn::Role;

constexpr std::array coarsest_first{Role::date,    Role::year,   Role::month,  Role::week,
                                    Role::quarter, Role::period, Role::day,    Role::clock,
                                    Role::hour,    Role::minute, Role::second, Role::count};

bool is_part_of_year(Role role) {
  return role == Role::month || role == Role::week || role == Role::quarter || role == Role::period;
}

bool is_part_of_day(Role role) {
  return role == Role::hour || role == Role::minute || role == Role::second;
}

Role role_by_name(const Column& column) {
  static const std::vector<std::pair<Role, std::string_view>> names{
      {Role::date, " date datetime timestamp timeperiod yearmonth yyyymm yyyymmdd "},
      {Role::year, " year yr yy yyyy "},
      {Role::month, " month mon mo mnth mm "},
      {Role::week, " week wk "},
      {Role::quarter, " quarter qtr "},
      {Role::period, " period "},
      {Role::day, " day dy dd doy dayofmonth dayofyear "},
      {Role::hour, " hour hr hh hourending "},
      {Role::minute, " minute "},
      {Role::second, " second "},
      {Role::count, " t time "}};
  std::string name = loose_name(column.name());
  std::erase_if(name, [](char c) { return c == ' ' || c == '_'; });
  for (const auto& [role, list] : names) {
    if (list.find(" " + name + " ") != std::string_view::npos) return role;
  }
  return Role::none;
}

Role role_of_numbers(const Column& column) {
  const Role named = role_by_name(column);
  const std::span<const double> numbers = column.numbers();
  if (named == Role::date && std::ranges::max(numbers) <= 31) return Role::day;
  const auto is_compact_date = [](double x) {
    return x > 1800'00'00 && x < 2200'00'00 &&
           parse_moment(fmt::format("{}", x), DateOrder::year_first);
  };
  return named == Role::none && std::ranges::all_of(numbers, is_compact_date) ? Role::date : named;
}

Role role_of(const Column& column) {
  if (column.kind() == Column::Kind::numbers) return role_of_numbers(column);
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

/// In "YY MM DD hh mm", the second "mm" is minutes.
TimeColumns with_roles(const std::vector<const Column*>& columns) {
  TimeColumns all;
  for (const Column* column : columns) {
    const Role role = role_of(*column);
    const bool follows_hours =
        !all.empty() && all.back().role == Role::hour && column->name() == "mm";
    all.push_back({column, follows_hours ? Role::minute : role});
  }
  return all;
}

/// The number of different times. A column that cannot be used is taken to tell all rows apart.
Index count_times(const TimeColumns& columns) {
  const Index rows = columns[0].column->size();
  if (columns.size() == 1 && columns[0].column->kind() == Column::Kind::text)
    return std::min(std::ssize(columns[0].column->levels()), rows);
  std::vector<std::pair<Index, double>> keys(rows);
  Index count = 0;
  for (const auto& [column, role] : columns) {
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

/// Of several columns of dates, such as "updated" and "date", the one with most different ones.
std::map<Role, TimeColumn> best_for_each_role(const Table& table, const Column* series) {
  std::vector<const Column*> columns;
  for (const Column& column : table.columns) {
    if (&column != series) columns.push_back(&column);
  }
  const auto merit = [](const TimeColumn& dates) {
    return std::pair(count_times({dates}), role_by_name(*dates.column) == Role::date);
  };
  std::map<Role, TimeColumn> best;
  for (const TimeColumn& candidate : with_roles(columns)) {
    const auto [entry, is_first] = best.emplace(candidate.role, candidate);
    if (!is_first && candidate.role == Role::date && merit(candidate) > merit(entry->second))
      entry->second = candidate;
  }
  return best;
}

}  // namespace

std::string with_colons(std::string clock) {
  if (clock.find(':') == std::string::npos) std::ranges::replace(clock, '.', ':');
  return clock;
}

TimeColumns find_time_columns(const Table& table, const Column* series) {
  const std::map<Role, TimeColumn> candidates = best_for_each_role(table, series);
  // Beside a year, "T" or "time" is more likely something that was measured.
  const bool has_calendar = candidates.contains(Role::date) || candidates.contains(Role::year);
  if (!has_calendar && candidates.contains(Role::count) &&
      count_times({candidates.at(Role::count)}) == table.rows())
    return {candidates.at(Role::count)};
  TimeColumns chosen;
  Index times = 0;
  Role last = Role::none;
  for (const Role role : coarsest_first) {
    if (times == table.rows() || !candidates.contains(role) ||
        (is_part_of_year(role) && is_part_of_year(last)))
      continue;
    chosen.push_back(candidates.at(role));
    const Index before = std::exchange(times, count_times(chosen));
    // A month that never changes still says whose days follow; beside a whole date it says nothing.
    const bool is_idle = times == before && (last == Role::date || role == Role::count);
    if (is_idle) chosen.pop_back();
    last = is_idle ? last : role;
  }
  // Without a day, hours tell the time only if they never repeat, and a clock only if it is so
  // named.
  if (!chosen.empty() &&
      (chosen[0].role == Role::clock ? role_by_name(*chosen[0].column) == Role::none
                                     : is_part_of_day(chosen[0].role) && times < table.rows()))
    return {};
  // A count that runs on through the years needs no help from them.
  if (chosen.size() > 1 && last == Role::count && chosen[0].role == Role::year &&
      count_times({chosen.back()}) == table.rows())
    return {chosen.back()};
  return chosen;
}

TimeColumns named_time_columns(const Table& table, const std::string& names) {
  std::vector<const Column*> columns;
  for (const std::string& name : NameFinder(table.names()).names_in({names}))
    columns.push_back(&table[name]);
  TimeColumns named = with_roles(columns);
  if (std::ranges::count(named, Role::none, &TimeColumn::role) == 0) {
    std::ranges::stable_sort(named, {}, [](const TimeColumn& one) {
      return std::ranges::find(coarsest_first, one.role);
    });
  }
  return named;
}

bool tells_time(const Column& column) {
  const Role role = role_of(column);
  return role == Role::date || role == Role::year || role == Role::clock || role == Role::day ||
         (is_part_of_year(role) && role != Role::period);
}

}  // namespace weft
