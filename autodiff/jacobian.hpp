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

/// dy/dx, with the axes of `y` and then those of `x`. It adds one sweep to the graph for each
/// element of the smaller of the two, which must have a fixed size of at most 4096.
Value jacobian(const Traced& y, const Value& x);
/// The second derivatives of the scalar `y`, with the axes of `x` twice. It has the limit of
/// `jacobian`.
Value hessian(const Traced& y, const Value& x);

}  // namespace weft
