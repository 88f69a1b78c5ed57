#pragma once

#include <weft/graph/value.hpp>

#include <vector>

namespace weft {

/// Reverses the axes.
Value transpose(const Traced& x);
/// Axis i of the result is axis `order[i]` of `x`.
Value transpose(const Traced& x, const std::vector<int>& order);
/// Exchanges two axes.
Value swap_axes(const Traced& x, Axis first, Axis second);

}  // namespace weft
