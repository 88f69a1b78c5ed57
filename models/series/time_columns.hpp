#pragma once

#include <weft/io/tables/table.hpp>

namespace weft {

/// A column that tells the time, or a part of it.
struct TimeColumn {
  /// A `count` is any number that rises with the time.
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

  const Column* column;
  Role role;
};

/// The coarsest comes first.
using TimeColumns = std::vector<TimeColumn>;

/// A column of dates, or one named like "year"; and while times repeat, the finer columns beside
/// it, such as "month" or a time of day. It passes over `series`, which may be null.
TimeColumns find_time_columns(const Table& table, const Column* series);
/// Those in a list such as "year,month".
TimeColumns named_time_columns(const Table& table, const std::string& names);

/// Whether a column holds dates or a part of them, such as years or months.
bool tells_time(const Column& column);

/// "18.00.00" as "18:00:00".
std::string with_colons(std::string clock);

}  // namespace weft
