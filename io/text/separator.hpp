#pragma once

#include <weft/io/tables/read_table.hpp>
#include <weft/io/text/sample.hpp>

namespace weft {

/// Cuts the first lines at the separator that the options or an opening "sep=" line name, or else
/// at the one that gives the most regular rows. Throws if spaces may part columns or group
/// thousands.
Sample cut_at_separator(const FirstLines& first, const Lines& lines, const ReadOptions& options);

}  // namespace weft
