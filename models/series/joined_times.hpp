#pragma once

#include <weft/models/series/time_columns.hpp>

namespace weft {

/// One column of the same times. A missing value is an error.
Column joined_times(const TimeColumns& columns);

/// A row's time as the table has it.
std::string time_text(const TimeColumns& columns, Index row);

/// Whether the finest column runs on in cycles, and starts one where no coarser column changes, as
/// the months of a financial year do. Sorting would then tear the rows apart.
bool wraps_around(const TimeColumns& columns);

}  // namespace weft
