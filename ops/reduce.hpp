#pragma once

#include <weft/graph/value.hpp>

namespace weft {

/// The sum of all elements. It adds in blocks and combines them in double, so long sums keep their
/// precision.
Value sum(const Traced& x);
/// The same along one axis. With `keep_axis`, that axis stays, with size 1.
Value sum(const Traced& x, Axis axis, bool keep_axis = false);

/// The mean of all elements.
Value mean(const Traced& x);
/// The same along one axis.
Value mean(const Traced& x, Axis axis, bool keep_axis = false);
/// `x` less its mean along an axis. Equal elements give exactly 0, however large they are.
Value deviations(const Traced& x, Axis axis);
/// The mean of the squared deviations.
Value variance(const Traced& x);
/// The same along one axis.
Value variance(const Traced& x, Axis axis, bool keep_axis = false);

/// The product of all elements. Its derivatives hold at zeros.
Value prod(const Traced& x);
/// The same along one axis.
Value prod(const Traced& x, Axis axis, bool keep_axis = false);

/// The largest element. NaN wins, and equal extremes share the gradient equally.
Value max(const Traced& x);
/// The same along one axis.
Value max(const Traced& x, Axis axis, bool keep_axis = false);
/// The smallest element, by the rules of `max`.
Value min(const Traced& x);
/// The same along one axis.
Value min(const Traced& x, Axis axis, bool keep_axis = false);

/// The i32 position, in row-major order, of the first NaN or else of the first largest element.
Value argmax(const Traced& x);
/// The same along one axis.
Value argmax(const Traced& x, Axis axis, bool keep_axis = false);
/// As `argmax`, for the smallest element.
Value argmin(const Traced& x);
/// The same along one axis.
Value argmin(const Traced& x, Axis axis, bool keep_axis = false);

/// In a distributed graph, the sum of each rank's `x`; elsewhere `x`. Sums over `batch` need no
/// help.
Value sum_over_ranks(const Traced& x);

}  // namespace weft
