// Exponentials, logarithms, powers and the activations that are made of them. Each holds on the
// whole line, infinities and NaN included.

#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/functions.hpp>
#include <weft/ops/identity.hpp>
#include <weft/ops/logarithms.hpp>
#include <weft/ops/select.hpp>
#include <weft/ops/variants.hpp>

#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weft/ops/functions.cpp"
#include <hwy/foreach_target.h>
// Read once for each target, so after foreach_target.h.
#include <weft/ops/define.hpp>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

#include <weft/ops/exponential.hpp>
#include <weft/ops/natural_log.hpp>

struct Exp : Definition<Exp> {
  static constexpr std::string_view name = "exp", onnx = "Exp";
  static constexpr double cost = 0.2;
  static auto value(Lanes auto x) { return exponential(x); }
  static Value slope(const Backward& at) { return at.adjoint * at.output; }
};

struct Expm1 : Definition<Expm1> {
  static constexpr std::string_view name = "expm1";
  static constexpr double cost = 0.2;
  /// The sign is set again for the sake of -0.
  static auto value(Lanes auto x) { return exponential_less_one(x) | sign_bit(x); }
  static Value slope(const Backward& at) { return at.adjoint * exp(at.inputs[0]); }
};

struct Log : Definition<Log> {
  static constexpr std::string_view name = "log", onnx = "Log";
  static constexpr double cost = 0.35;
  static auto value(Lanes auto x) { return natural_log(x); }
  static Value slope(const Backward& at) { return at.adjoint / at.inputs[0]; }
  static std::optional<Restatement> restate(const Value& node) { return restate_logarithm(node); }
};

struct Log1p : Definition<Log1p> {
  static constexpr std::string_view name = "log1p";
  static constexpr double cost = 0.5;
  /// What the sum 1 + x has rounded away is added to its logarithm, to first order.
  static auto value(Lanes auto x) {
    const auto sum = 1 + x;
    return choose(equals(sum, 1), x, natural_log(sum, (x - (sum - 1)) / sum));
  }
  static Value slope(const Backward& at) { return at.adjoint / (1 + at.inputs[0]); }
  static std::optional<Restatement> restate(const Value& node) { return restate_logarithm(node); }
};

/// ln(a / b), precise where they are close and where their quotient is out of range.
struct LogRatio : Definition<LogRatio> {
  static constexpr std::string_view name = "log_ratio";
  static constexpr double cost = 0.55;
  template <Lanes V>
  static V value(V a, V b) {
    const V ratio = a / b;
    const V logarithm = natural_log(ratio, multiply_subtract(ratio, b, a) / a);
    const auto apart = [&] { return natural_log(a) - natural_log(b); };
    return choose_rarely(equals(magnitude(logarithm), infinity), apart, logarithm);
  }
  static Value slope(const Backward& at) {
    return (at.input == 0 ? at.adjoint : -at.adjoint) / at.inputs[at.input];
  }
};

struct Deviance : Definition<Deviance> {
  static constexpr std::string_view name = "deviance";
  static constexpr double cost = 0.6;
  static auto value(Lanes auto k, Lanes auto m) {
    const auto logarithm = choose(equals(k, 0), 0, LogRatio::value(larger(1, k), m));
    return choose(equals(m, infinity), m, multiply_add(k, logarithm, m - k));
  }
  static Value slope(const Backward& at) {
    const Value& k = at.inputs[0];
    const Value& m = at.inputs[1];
    if (at.input == 1)
      return at.adjoint * where((k == 0 && m == 0) || m == infinity, 1, (m - k) / m);
    const Value is_small = call(kinds::less, {k, 1});
    return at.adjoint * (call(kinds::log_ratio, {where(is_small, 1, k), m}) - is_small);
  }
};

struct LogAddExp : Definition<LogAddExp> {
  static constexpr std::string_view name = "logaddexp";
  static constexpr double cost = 0.7;
  static auto value(Lanes auto a, Lanes auto b) {
    const auto gap = choose(equals(a, b), 0, magnitude(a - b));
    return larger(a, b) + Log1p::value(exponential(-gap));
  }
  /// Two terms of infinity share the adjoint, and two of -infinity get none, as in `logsumexp`.
  static Value slope(const Backward& at) {
    const Value& mine = at.inputs[at.input];
    const Value& other = at.inputs[1 - at.input];
    return keep(at.adjoint * sigmoid(finite_unless(mine - other, mine != other)),
                mine != -infinity);
  }
};

struct Sqrt : Definition<Sqrt> {
  static constexpr std::string_view name = "sqrt", onnx = "Sqrt";
  static constexpr double cost = 0.12;
  static constexpr bool is_for_the_divider = true;
  static auto value(Lanes auto x) { return apply<Primitive::square_root>(x); }
  static Value slope(const Backward& at) { return at.adjoint * (0.5 * (1 / at.output)); }
};

struct Pow : Definition<Pow> {
  static constexpr std::string_view name = "pow", onnx = "Pow";
  static constexpr double cost = 5;
  static auto value(Lanes auto base, Lanes auto exponent) {
    return each_lane(base, exponent, [](auto a, auto b) { return std::pow(a, b); });
  }
  /// At a base of 0 the plain rules would multiply 0 by infinity.
  static Value slope(const Backward& at) {
    const Value& x = at.inputs[0];
    const Value& p = at.inputs[1];
    if (at.input == 1) return at.adjoint * at.output * log(where(x, x, 1));
    // p x^(p - 1), with the exponent raised from -1 to 0 where x and p are both 0.
    return at.adjoint * (p * pow(x, p - 1 + cast_like(equal(x, 0) * equal(p, 0), p)));
  }
};

/// For an exponent that was given as a number, and so is no node that a caller could replace.
struct FixedPow : Pow {
  static constexpr std::string_view name = "fixed_pow";
  static Value slope(const Backward& at) {
    const double p = at.inputs[1].node().literal.value();
    return p == 0 || at.input == 1 ? Value() : at.adjoint * (p * pow(at.inputs[0], p - 1));
  }
};

struct Relu : Definition<Relu> {
  static constexpr std::string_view name = "relu", onnx = "Relu";
  static auto value(Lanes auto x) { return larger(0, x); }
  static Value slope(const Backward& at) { return keep(at.adjoint, at.output); }
};

struct Softplus : Definition<Softplus> {
  static constexpr std::string_view name = "softplus";
  static constexpr double cost = 0.7;
  static auto value(Lanes auto x) {
    return larger(0, x) + Log1p::value(exponential(-magnitude(x)));
  }
  static Value slope(const Backward& at) { return at.adjoint * sigmoid(at.inputs[0]); }
};

struct Sigmoid : Definition<Sigmoid> {
  static constexpr std::string_view name = "sigmoid", onnx = "Sigmoid";
  static constexpr double cost = 0.3;
  static auto value(Lanes auto x) { return logistic(x); }
  static Value slope(const Backward& at) {
    return call(kinds::sigmoid_slope, {at.adjoint, at.output, at.inputs[0]});
  }
};

struct Tanh : Definition<Tanh> {
  static constexpr std::string_view name = "tanh", onnx = "Tanh";
  static constexpr double cost = 0.35;
  static auto value(Lanes auto x) { return hyperbolic_tangent(x); }
  static Value slope(const Backward& at) {
    return call(kinds::tanh_slope, {at.adjoint, at.output, at.inputs[0]});
  }
};

/// A slope that is found from a function's result y has lost 8 bits by the time it is this small.
/// It is then taken from x instead.
constexpr double least_slope_from_result = 1.0 / 256;

/// e^-|x| / (1 + e^-|x|)^2, which is the sigmoid's slope.
template <Lanes V>
V slope_in_the_tail(V x) {
  const V power = exponential(-magnitude(x));
  return power / ((1 + power) * (1 + power));
}

/// g y (1 - y), for y = sigmoid x.
struct SigmoidSlope : Definition<SigmoidSlope> {
  static constexpr std::string_view name = "sigmoid_slope";
  static constexpr double cost = 0.1;
  static auto value(Lanes auto g, Lanes auto y, Lanes auto x) {
    const auto from_x = [&] { return slope_in_the_tail(x); };
    return g * choose_rarely(1 - y < least_slope_from_result, from_x, y * (1 - y));
  }
  static Value slope(const Backward& at) {
    const Inputs& in = at.inputs;
    if (at.input == 0) return call(kinds::sigmoid_slope, {at.adjoint, in[1], in[2]});
    return at.input == 1 ? at.adjoint * in[0] * (1 - 2 * in[1]) : Value();
  }
};

/// g (1 - y^2), for y = tanh x.
struct TanhSlope : Definition<TanhSlope> {
  static constexpr std::string_view name = "tanh_slope";
  static constexpr double cost = 0.1;
  static auto value(Lanes auto g, Lanes auto y, Lanes auto x) {
    const auto from_x = [&] { return 4 * slope_in_the_tail(x + x); };
    return g * choose_rarely(1 - y * y < least_slope_from_result, from_x, 1 - y * y);
  }
  static Value slope(const Backward& at) {
    const Inputs& in = at.inputs;
    if (at.input == 0) return call(kinds::tanh_slope, {at.adjoint, in[1], in[2]});
    return at.input == 1 ? -2 * at.adjoint * in[0] * in[1] : Value();
  }
};

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

const FunctionKind& kinds::exp = WEFT_KIND(Exp);
const FunctionKind& kinds::expm1 = WEFT_KIND(Expm1);
const FunctionKind& kinds::log = WEFT_KIND(Log);
const FunctionKind& kinds::log1p = WEFT_KIND(Log1p);
const FunctionKind& kinds::log_ratio = WEFT_KIND(LogRatio);
const FunctionKind& kinds::sqrt = WEFT_KIND(Sqrt);
const FunctionKind& kinds::relu = WEFT_KIND(Relu);
const FunctionKind& kinds::softplus = WEFT_KIND(Softplus);
const FunctionKind& kinds::sigmoid = WEFT_KIND(Sigmoid);
const FunctionKind& kinds::sigmoid_slope = WEFT_KIND(SigmoidSlope);
const FunctionKind& kinds::tanh_slope = WEFT_KIND(TanhSlope);

Value exp(const Traced& x) { return call(kinds::exp, {x}); }
Value expm1(const Traced& x) { return call(kinds::expm1, {x}); }
Value log(const Traced& x) { return call(kinds::log, {x}); }
Value log1p(const Traced& x) { return call(kinds::log1p, {x}); }
Value sqrt(const Traced& x) { return call(kinds::sqrt, {x}); }
Value relu(const Value& x) { return call(kinds::relu, {x}); }
Value softplus(const Value& x) { return call(kinds::softplus, {x}); }
Value sigmoid(const Value& x) { return call(kinds::sigmoid, {x}); }
Value tanh(const Value& x) { return call(WEFT_KIND(Tanh), {x}); }
Value silu(const Value& x) { return weigh_finite_slopes(x, sigmoid(x)); }
Value elu(const Value& x) { return where(x > 0, x, expm1(x)); }
Value log_sigmoid(const Value& x) { return -softplus(-x); }
Value logaddexp(const Operand& a, const Operand& b) { return call(WEFT_KIND(LogAddExp), {a, b}); }
Value deviance(const Value& k, const Value& m) { return call(WEFT_KIND(Deviance), {k, m}); }

Value pow(const Operand& base, const Operand& exponent) {
  const CallSite site(base.place);
  // The general function is some fifty times slower than a multiplication.
  if (const Value& x = base.value; !x.empty() && is_float(x.dtype())) {
    if (exponent.number == 1.0) return identity(x);
    if (exponent.number == 2.0) return square(x);
    if (exponent.number == 3.0) return x * square(x);
    if (exponent.number == -1.0) return 1 / x;
  }
  return call(exponent.number ? WEFT_KIND(FixedPow) : WEFT_KIND(Pow), {base, exponent});
}

}  // namespace weft
#endif
