#pragma once

#include <weft/ops/operand.hpp>

namespace weft {

Value exp(const Value& x);
Value expm1(const Value& x);
Value log(const Value& x);
Value log1p(const Value& x);
Value sqrt(const Value& x);
Value pow(const Operand& base, const Operand& exponent);
Value floor(const Value& x);
Value sin(const Value& x);
Value cos(const Value& x);

Value tanh(const Value& x);
/// 1 / (1 + e^-x).
Value sigmoid(const Value& x);
/// max(x, 0), with slope 0 at 0.
Value relu(const Value& x);
/// ln(1 + e^x).
Value softplus(const Value& x);

}  // namespace weft
