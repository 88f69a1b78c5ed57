#pragma once

#include <weft/graph/value.hpp>

namespace weft {

// Each reduces all elements or one axis. With `keep_axis`, that axis stays, with size 1.

/// Adds in blocks and combines them in double, so long sums keep their precision.
Value sum(const Value& x);
Value sum(const Value& x, Axis axis, bool keep_axis = false);
/// Sums over the axes from `first` up to but not including `last`.
Value sum_axes(const Value& x, int first, int last);

Value mean(const Value& x);
Value mean(const Value& x, Axis axis, bool keep_axis = false);
/// `x` less its mean along an axis. Equal elements give exactly 0, however large they are.
Value deviations(const Value& x, Axis axis);
/// The mean of the squared deviations.
Value variance(const Value& x);
Value variance(const Value& x, Axis axis, bool keep_axis = false);

Value prod(const Value& x);
Value prod(const Value& x, Axis axis, bool keep_axis = false);

/// NaN wins. Equal extremes share the gradient equally.
Value max(const Value& x);
Value max(const Value& x, Axis axis, bool keep_axis = false);
Value min(const Value& x);
Value min(const Value& x, Axis axis, bool keep_axis = false);

/// The i32 position of the first NaN, or else of the first extreme.
Value argmax(const Value& x);
Value argmax(const Value& x, Axis axis, bool keep_axis = false);
Value argmin(const Value& x);
Value argmin(const Value& x, Axis axis, bool keep_axis = false);

/// In a distributed graph, the sum of each rank's `x`; elsewhere `x`. Sums over `batch` need no
/// help.
Value sum_over_ranks(const Value& x);

/// If `indices` comes from `argmax` or `argmin`, the number of positions that it chose among.
std::optional<Index> positions_among(const Value& indices);

}  // namespace weft
