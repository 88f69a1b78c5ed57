#pragma once

#include <weft/ops/operand.hpp>

namespace weft {

/// e^x.
Value exp(const Traced& x);
/// e^x - 1, precise near 0.
Value expm1(const Traced& x);
/// The natural logarithm. Of a sigmoid, a softmax or a sum of exponentials, it is taken without
/// forming that argument.
Value log(const Traced& x);
/// ln(1 + x), precise near 0.
Value log1p(const Traced& x);
/// The square root.
Value sqrt(const Traced& x);
/// base^exponent, as `std::pow` gives it. Either may be a number.
Value pow(const Operand& base, const Operand& exponent);
/// The largest whole number that is not above x, with slope 0 everywhere.
Value floor(const Traced& x);
/// The sine of radians.
Value sin(const Traced& x);
/// The cosine of radians.
Value cos(const Traced& x);
/// The error function, 2 / sqrt(pi) times the integral of e^(-t^2) from 0 to x.
Value erf(const Traced& x);

// Activations are often passed by name, so they keep the plain type Value (*)(const Value&).

/// The hyperbolic tangent.
Value tanh(const Value& x);
/// 1 / (1 + e^-x).
Value sigmoid(const Value& x);
/// max(x, 0), with slope 0 at 0.
Value relu(const Value& x);
/// ln(1 + e^x).
Value softplus(const Value& x);
/// x sigmoid(x), also called Swish.
Value silu(const Value& x);
/// x (1 + erf(x / sqrt 2)) / 2 (Hendrycks and Gimpel 2016), in a form that holds far below 0.
Value gelu(const Value& x);

}  // namespace weft
