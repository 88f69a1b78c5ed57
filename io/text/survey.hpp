#pragma once

#include <weft/io/text/column_builder.hpp>
#include <weft/io/text/sample.hpp>

namespace weft {

/// A column holds numbers if most of its cells are, or if they are far more varied than its words.
Holds what_column_holds(Records rows, std::size_t column, const MissingMarks& marks);

/// What each of `width` columns holds, and how its numbers are to be read. They have no names yet.
std::vector<ColumnPlan> plan_columns(Records rows, std::size_t width, char separator,
                                     const ReadOptions& options);

}  // namespace weft
