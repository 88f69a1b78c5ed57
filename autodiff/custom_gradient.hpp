#pragma once

#include <weft/graph/op.hpp>

#include <functional>

namespace weft {

/// `x`, as a constant to differentiation.
Value stop_gradient(const Value& x);
bool is_stop_gradient(const Value& x);

/// `result`, but differentiated by `rule` alone, as if it were one op of `inputs`. The rule is
/// called now, once for each input, so it may capture by reference.
///
///     custom_gradient(sign(x), {x}, [](const Backward& at) { return at.adjoint; })
Value custom_gradient(const Value& result, const Inputs& inputs,
                      const std::function<Value(const Backward&)>& rule);

}  // namespace weft
