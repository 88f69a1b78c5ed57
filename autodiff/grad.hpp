#pragma once

#include <weft/graph/value.hpp>

#include <initializer_list>
#include <vector>

namespace weft {

/// The derivative of the scalar `y` by `x`, as new nodes of their graph. `x` may be any float node;
/// if `y` does not depend on it the result is zero.
Value grad(const Traced& y, const Value& x);
/// The same for several nodes, in one backward sweep.
std::vector<Value> grad(const Traced& y, const std::vector<Value>& xs);
/// The same for a list in braces.
std::vector<Value> grad(const Traced& y, std::initializer_list<Value> xs);

/// The vector-Jacobian product: `grad(sum(adjoint * y), xs)` with `adjoint` held fixed.
/// It gives an empty Value for an x that no derivative reaches.
std::vector<Value> vjp(const Traced& y, const std::vector<Value>& xs, const Value& adjoint);

}  // namespace weft
