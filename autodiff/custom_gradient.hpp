#pragma once

#include <weft/graph/op.hpp>
#include <weft/ops/identity.hpp>

#include <functional>

namespace weft {

/// `result`, but differentiated by `rule` alone, as if it were one op of `inputs`. The rule is
/// called now, once for each input, so it may capture by reference.
///
///     custom_gradient(sign(x), {x}, [](const Backward& at) { return at.adjoint; })
Value custom_gradient(const Traced& result, const Inputs& inputs,
                      const std::function<Value(const Backward&)>& rule);

namespace detail {
/// Whether a node stands for the output or the adjoint in the rule of a `custom_gradient`.
bool is_part_of_a_rule(const Value& node);
}  // namespace detail

}  // namespace weft
