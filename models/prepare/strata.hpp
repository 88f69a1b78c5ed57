#pragma once

// Ways to part rows by their values.

#include <weft/graph/tensor.hpp>

namespace weft {

/// The numbers of the rows with each of `classes` labels. A label of -1 is in none.
std::vector<std::vector<std::int32_t>> rows_by_class(const Tensor& labels, Index classes);

/// [count, columns]: values that cut each column of f32 rows into count + 1 like parts. They lie
/// below the column's largest value, so "greater than" always tells rows apart if anything can.
Tensor column_quantiles(const Tensor& rows, Index count);

}  // namespace weft
