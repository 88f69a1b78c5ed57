#pragma once

#include <weft/graph/graph.hpp>

namespace weft {

/// The rows of `table` that the i32 `indices` name: a result of shape indices + table[1:].
/// An index that is out of range is an error when the program runs.
Value gather(const Traced& table, const Traced& indices);
/// `table` with each of `rows` added to the row that its index names. Repeated indices add up.
Value scatter_add(const Traced& table, const Traced& indices, const Traced& rows);

/// The elements of `x` at these i32 positions along an axis, as from `argsort`. Both have the same
/// number of axes, and the others broadcast.
Value take_along_axis(const Traced& x, const Traced& indices, Axis axis);

/// A new last axis of `count` zeros, with a 1 at each index.
Value one_hot(const Traced& indices, Index count);
/// The same in a type other than the graph's.
Value one_hot(const Traced& indices, Index count, DType dtype);

/// [size, size], with ones on the diagonal.
Value identity_matrix(Graph graph, Index size, DType dtype, std::source_location place = WEFT_HERE);

}  // namespace weft
