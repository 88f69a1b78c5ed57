#pragma once

#include <weft/graph/value.hpp>

#include <vector>

namespace weft {

/// Reverses the axes.
Value transpose(const Value& x);
/// Axis i of the result is axis `order[i]` of `x`.
Value transpose(const Value& x, const std::vector<int>& order);
Value swap_axes(const Value& x, Axis first, Axis second);

/// If `x` swaps the last two axes of another Value, that Value; or else an empty one.
Value before_matrix_transpose(const Value& x);

}  // namespace weft
