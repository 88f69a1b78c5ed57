#pragma once

#include <weft/graph/graph.hpp>

namespace weft {

/// The same elements under another shape, at no cost. One size may be -1, for "the rest".
Value reshape(const Traced& x, const Shape& shape);
/// Inserts an axis of size 1, so that it becomes `axis` of the result.
Value expand_dims(const Traced& x, Axis axis);
/// Removes an axis of size 1.
Value squeeze(const Traced& x, Axis axis);

/// The size of the first axis, as a scalar of the graph's float type.
Value row_count(const Traced& x);
/// The same for any size, such as `steps - 1`.
Value size_value(Graph graph, Index size, std::source_location place = WEFT_HERE);

}  // namespace weft
