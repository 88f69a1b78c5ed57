#pragma once

#include <weft/io/tables/read_table.hpp>
#include <weft/io/text/sample.hpp>

namespace weft {

/// Whether the first line that is not blank or a comment opens an ARFF header.
bool starts_as_arff(const FirstLines& first);

/// Weka's format, dense or sparse. Relational attributes and weighted rows are refused.
Table read_arff(Lines& lines, const ReadOptions& options);

}  // namespace weft
