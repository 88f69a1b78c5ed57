#pragma once

#include <weft/graph/op.hpp>

namespace weft {

/// The shape that NumPy's rules stretch all of `values` to. Throws if there is none.
Shape broadcast_shape(const Inputs& values, std::source_location place = WEFT_HERE);

/// Stretches `x` to `shape` by NumPy's rules.
Value broadcast_to(const Traced& x, const Shape& shape);
/// The reverse: sums `x` over the axes along which `shape` would be stretched.
Value sum_to(const Traced& x, const Shape& shape);

/// One number, in the shape and the type of `x`.
Value full_like(const Traced& x, double number);
/// Zeros in the shape and the type of `x`.
Value zeros_like(const Traced& x);
/// Ones in the shape and the type of `x`.
Value ones_like(const Traced& x);

}  // namespace weft
