#pragma once

#include <weft/graph/value.hpp>

namespace weft {

/// The same elements under another shape, at no cost. One size may be -1, for "the rest".
/// `batch` stays an axis of its own.
Value reshape(const Value& x, const Shape& shape);
/// Inserts an axis of size 1, so that it becomes `axis` of the result.
Value expand_dims(const Value& x, Axis axis);
/// Removes an axis of size 1.
Value squeeze(const Value& x, Axis axis);

/// The size of the first axis, as a scalar of the graph's float type.
Value row_count(const Value& x);
/// The product of the sizes in `shape`, `batch` included, as a scalar.
Value element_count(Graph graph, const Shape& shape, DType dtype);

}  // namespace weft
