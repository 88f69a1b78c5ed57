#pragma once

#include <weft/graph/op.hpp>

namespace weft {

/// The shape that NumPy's rules stretch all of `values` to. Throws if there is none.
Shape broadcast_shape(const Inputs& values);

Value broadcast_to(const Value& x, const Shape& shape);
/// The reverse: sums `x` over the axes along which `shape` would be stretched.
Value sum_to(const Value& x, const Shape& shape);

Value full_like(const Value& x, double number);
inline Value zeros_like(const Value& x) { return full_like(x, 0); }
inline Value ones_like(const Value& x) { return full_like(x, 1); }

}  // namespace weft
