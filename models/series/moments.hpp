#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace weft {

/// How to take a date such as 01/02/03, which does not show its order.
enum class DateOrder : std::uint8_t { day_first, month_first, year_first };

/// Two-digit years from this one on are of the 1900s, as POSIX has it.
inline constexpr int first_short_year = 69;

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
