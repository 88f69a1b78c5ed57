#pragma once

#include <weft/graph/value.hpp>

namespace weft {

/// The matrix product, by NumPy's rules: a vector acts as a row on the left and a column on the
/// right, and axes before the last two broadcast.
Value matmul(const Traced& a, const Traced& b);

/// |x_i - w_j|^2 for every row of x [..., d] and of w [n, d], as [..., n]. It subtracts before it
/// squares, so points far from the origin keep their precision.
Value squared_distance(const Traced& x, const Traced& w);

/// Each row of x [..., k] times the one of `matrices` [count, k, n] that its i32 index names. The
/// indices have the leading axes of x. No matrix is copied, and the others cost nothing.
Value gather_matmul(const Traced& x, const Traced& matrices, const Traced& indices);

}  // namespace weft
