#pragma once

#include <weft/io/read_table.hpp>
#include <weft/io/text/lines.hpp>

namespace weft {

/// Weka's format, dense or sparse. Relational attributes and weighted rows are refused.
Table read_arff(Lines& lines, const ReadOptions& options);

}  // namespace weft
