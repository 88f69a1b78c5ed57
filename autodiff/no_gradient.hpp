#pragma once

#include <weft/graph/value.hpp>

#include <vector>

namespace weft {

/// Zeros like `x`, marked as the gradient by a node that no derivative reaches.
Value no_gradient(const Value& x);
bool is_no_gradient(const Value& x);

/// For each gradient, whether it is such a mark, or is certain to be zero because of one: after
/// being scaled or clipped, say.
std::vector<bool> are_no_gradients(const std::vector<Value>& gradients);

}  // namespace weft
