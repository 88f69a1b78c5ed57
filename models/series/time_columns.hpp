#pragma once

#include <weft/io/table.hpp>

namespace weft {

/// The columns that together tell a row's time, the coarsest first.
using TimeColumns = std::vector<const Column*>;

/// A column of dates, or one named like "year"; and while times repeat, the finer columns beside
/// it, such as "month" or a time of day. It passes over `series`, which may be null.
TimeColumns find_time_columns(const Table& table, const Column* series);

/// Whether a column holds dates or a part of them, such as years or months.
bool tells_time(const Column& column);

/// One column of the same times. A missing value is an error.
Column joined_times(TimeColumns columns);

/// A row's time as the table has it.
std::string time_text(const TimeColumns& columns, Index row);

}  // namespace weft
