#pragma once

#include <weft/graph/value.hpp>

#include <vector>

namespace weft {

/// The Jacobian-vector product: how fast `y` changes as each x moves along its tangent.
Value jvp(const Traced& y, const std::vector<Value>& xs, const std::vector<Value>& tangents);
/// The same for one x.
Value jvp(const Traced& y, const Value& x, const Value& tangent);

/// The Hessian of the scalar `y` times a vector, at a few times the cost of `y`.
std::vector<Value> hvp(const Traced& y, const std::vector<Value>& xs,
                       const std::vector<Value>& vectors);
/// The same for one x.
Value hvp(const Traced& y, const Value& x, const Value& vector);

/// dy/dx, with the axes of `y` and then those of `x`. It is a `vmap` of one sweep over the elements
/// of the smaller of the two, which may have at most 16,384.
Value jacobian(const Traced& y, const Value& x);
/// The second derivatives of the scalar `y`, with the axes of `x` twice. It has the limit of
/// `jacobian`.
Value hessian(const Traced& y, const Value& x);

}  // namespace weft
