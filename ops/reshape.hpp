#pragma once

#include <weft/graph/value.hpp>

namespace weft {

/// The same elements under another shape, at no cost. One size may be -1, for "the rest".
/// `batch` stays an axis of its own.
Value reshape(const Traced& x, const Shape& shape);
/// Inserts an axis of size 1, so that it becomes `axis` of the result.
Value expand_dims(const Traced& x, Axis axis);
/// Removes an axis of size 1.
Value squeeze(const Traced& x, Axis axis);

/// The size of the first axis, as a scalar of the graph's float type.
Value row_count(const Traced& x);

}  // namespace weft
