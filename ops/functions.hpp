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
/// The least whole number that is not below x.
Value ceil(const Traced& x);
/// The nearest whole number, and the even one at a tie.
Value round(const Traced& x);
/// a - b floor(a / b), which has the sign of b, as in NumPy and Python. It takes i32 too.
Value mod(const Operand& a, const Operand& b);
/// ln(e^a + e^b), without overflow.
Value logaddexp(const Operand& a, const Operand& b);

/// The sine of radians.
Value sin(const Traced& x);
/// The cosine of radians.
Value cos(const Traced& x);
/// The tangent of radians.
Value tan(const Traced& x);
/// The angle from -pi / 2 to pi / 2 whose sine is x.
Value asin(const Traced& x);
/// The angle from 0 to pi whose cosine is x.
Value acos(const Traced& x);
/// The angle from -pi / 2 to pi / 2 whose tangent is x.
Value atan(const Traced& x);
/// The angle of the point (x, y), from -pi to pi. At the origin its slopes are 0.
Value atan2(const Operand& y, const Operand& x);

/// The error function, 2 / sqrt(pi) times the integral of e^(-t^2) from 0 to x.
Value erf(const Traced& x);
/// 1 - erf(x), precise for a large x.
Value erfc(const Traced& x);
/// ln |Gamma(x)|.
Value lgamma(const Traced& x);
/// The derivative of `lgamma`.
Value digamma(const Traced& x);
/// The derivative of `digamma` of an order from 0 to 20.
Value polygamma(int order, const Traced& x);

// Activations are often passed by name, so they keep the plain type Value (*)(const Value&).

/// The hyperbolic tangent.
Value tanh(const Value& x);
/// 1 / (1 + e^-x).
Value sigmoid(const Value& x);
/// max(x, 0), with slope 0 at 0.
Value relu(const Value& x);
/// ln(1 + e^x).
Value softplus(const Value& x);
/// ln sigmoid(x), which holds far below 0.
Value log_sigmoid(const Value& x);
/// x above 0, and e^x - 1 below (Clevert, Unterthiner and Hochreiter 2016).
Value elu(const Value& x);
/// x sigmoid(x), also called Swish.
Value silu(const Value& x);
/// x (1 + erf(x / sqrt 2)) / 2 (Hendrycks and Gimpel 2016), in a form that holds far below 0.
Value gelu(const Value& x);

}  // namespace weft
