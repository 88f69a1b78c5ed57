#pragma once

#include <weft/ops/operand.hpp>
#include <weft/ops/support.hpp>

namespace weft {

/// Applies an elementwise function. The operands broadcast.
Value call(const FunctionKind& kind, const std::vector<Operand>& operands);

/// `OpKind::make` for every FunctionKind.
std::shared_ptr<const Op> make_call(const OpKind& kind, const Attributes& attributes);

/// The function that `x` is the result of, or null.
const FunctionKind* function_of(const Value& x);

/// The operands as nodes, the numbers among them as constants. Errors start with `op`.
Inputs to_inputs(std::string_view op, const std::vector<Operand>& operands);

}  // namespace weft
