// Exponentials, logarithms, powers and the activations that are made of them. Each holds on the
// whole line, infinities and NaN included.

#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/functions.hpp>
#include <weft/ops/identity.hpp>
#include <weft/ops/logarithms.hpp>
#include <weft/ops/select.hpp>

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

  /// 2/3, 2/5, 2/7, ...
  template <std::size_t count>
  static consteval std::array<double, count> odd_reciprocals() {
    std::array<double, count> terms{};
    for (std::size_t i = 0; i < count; ++i) terms[i] = 2.0 / static_cast<double>(2 * i + 3);
    return terms;
  }

  /// ln x + `correction`, for a finite x above 0. With x = 2^n (1 + f), where 1 + f is within a
  /// factor of sqrt 2 of 1, ln(1 + f) is 2 artanh s for s = f / (2 + f). As 2 s is f - f s, the
  /// exact f can be taken out of that series.
  template <Lanes V>
  static V of_positive(V x, V correction) {
    constexpr auto series = odd_reciprocals<(is_single<V> ? 4 : 10)>();
    constexpr double bias = std::numeric_limits<ElementOf<V>>::max_exponent - 1;
    const V fraction = bits_not_in(infinity, x) | 1;
    const V exponent = (shift_out_of_exponent(x) | shifter<V>)-(shifter<V> + bias);
    const auto is_high = fraction > std::numbers::sqrt2;
    const V n = choose(is_high, exponent + 1, exponent);
    const V f = choose(is_high, 0.5 * fraction, fraction) - 1;
    const V s = f / (2 + f);
    const V rest = multiply_subtract(s * s, power_series(s * s, series), f);
    const V small = multiply_subtract(s, rest, multiply_add(n, ln2_low, correction));
    return multiply_add(n, ln2_high, f + small);
  }

  template <Lanes V>
  static V corrected(V x, V correction) {
    const V positive = choose(x < infinity, of_positive(x, correction), x);
    return choose(x > 0, positive, choose(equals(x, 0), -infinity, not_a_number));
  }

  static auto value(Lanes auto x) { return corrected<decltype(x)>(x, 0); }
  static Value slope(const Backward& at) { return at.adjoint / at.inputs[0]; }
  static std::optional<Restatement> restate(const Value& node) { return restate_logarithm(node); }
};

struct Log1p : Definition<Log1p> {
  static constexpr std::string_view name = "log1p";
  static constexpr double cost = 0.5;
  /// What the sum 1 + x has rounded away is added to its logarithm, to first order.
  static auto value(Lanes auto x) {
    const auto sum = 1 + x;
    return choose(equals(sum, 1), x, Log::corrected(sum, (x - (sum - 1)) / sum));
  }
  static Value slope(const Backward& at) { return at.adjoint / (1 + at.inputs[0]); }
  static std::optional<Restatement> restate(const Value& node) { return restate_logarithm(node); }
};

struct Sqrt : Definition<Sqrt> {
  static constexpr std::string_view name = "sqrt", onnx = "Sqrt";
  static constexpr double cost = 0.12;
  static constexpr bool is_for_the_divider = true;
  static auto value(Lanes auto x) { return apply<Primitive::square_root>(x); }
  static Value slope(const Backward& at) { return at.adjoint * (0.5 * (1 / at.output)); }
};

struct Floor : Definition<Floor> {
  static constexpr std::string_view name = "floor", onnx = "Floor";
  static auto value(Lanes auto x) { return apply<Primitive::floor>(x); }
  static Value slope(const Backward& /*at*/) { return {}; }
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
Value floor(const Traced& x) { return call(WEFT_KIND(Floor), {x}); }
Value relu(const Value& x) { return call(kinds::relu, {x}); }
Value softplus(const Value& x) { return call(kinds::softplus, {x}); }
Value sigmoid(const Value& x) { return call(kinds::sigmoid, {x}); }
Value tanh(const Value& x) { return call(WEFT_KIND(Tanh), {x}); }
Value silu(const Value& x) { return x * sigmoid(x); }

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
