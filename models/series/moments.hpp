#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace weft {

/// How to take a date such as 01/02/03, which does not show its order.
enum class DateOrder : std::uint8_t { day_first, month_first, year_first };

/// Gives a two-digit year its century: 69 is 1969 and 68 is 2068, as POSIX has it.
template <class Number>
Number full_year(Number year) {
  return year >= 100 ? year : year + (year < 69 ? 2000 : 1900);
}

struct Moment {
  /// Since 1970-01-01, and since that day's midnight in UTC.
  std::int64_t days = 0;
  double seconds = 0;
  /// Since the year 0.
  int months = 0;
  /// The digits that its year was written with: 4, 2, or 0 for a bare month or time of day.
  int year_digits = 0;
  bool has_month = false;
  /// Whether another DateOrder might read it otherwise.
  bool rests_on_order = false;
};

/// Reads a date, a period such as "2022 JUN", "Q1 2024" or "2024-W05", a time of day, or a date and
/// a time. Punctuation and weekdays do not count.
std::optional<Moment> parse_moment(std::string_view text, DateOrder order);

}  // namespace weft
