#pragma once

#include <weft/io/read_table.hpp>
#include <weft/io/text/lines.hpp>

namespace weft {

/// `bytes`, the size of the file if it is known, saves growing the columns.
Table read_csv(Lines& lines, const ReadOptions& options, std::optional<Index> bytes);

}  // namespace weft
