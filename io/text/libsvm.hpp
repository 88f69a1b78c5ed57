#pragma once

#include <weft/io/tables/read_table.hpp>
#include <weft/io/text/sample.hpp>

namespace weft {

/// Whether the lines are like "+1 1:0.5 3:2": a label, and the inputs that are not 0.
bool starts_as_libsvm(const FirstLines& first);

/// Index i is column "xi", and "label" comes last. Any such column that the options ask for is
/// there, even if it is all zeros.
Table read_libsvm(Lines& lines, const ReadOptions& options);

}  // namespace weft
