#pragma once

#include <weft/graph/value.hpp>

namespace weft {

/// `x` as a node of its own, at no cost. An op that has nothing to do, such as `pow(x, 1)`, returns
/// this and not `x`, so that `grad`, `substitute` and `named` can tell the result from the operand.
Value identity(const Traced& x);

/// `x`, as a constant to differentiation.
Value stop_gradient(const Traced& x);

}  // namespace weft
