#pragma once

// The data files of Kohonen's SOM_PAK and LVQ_PAK. The first line gives the number of inputs. Each
// row has that many numbers, with "x" for a missing one, and then perhaps a label.

#include <weft/io/tables/read_table.hpp>
#include <weft/io/text/sample.hpp>

namespace weft {

bool starts_as_pak(const FirstLines& first);

/// The columns are x1, x2, ..., or as a "#n" line names them, and "label" if any row has one.
Table read_pak(Lines& lines, const ReadOptions& options);

}  // namespace weft
