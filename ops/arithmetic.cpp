#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/functions.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/select.hpp>
#include <weft/ops/variants.hpp>

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weft/ops/arithmetic.cpp"
#include <hwy/foreach_target.h>
// Read once for each target, so after foreach_target.h.
#include <weft/ops/define.hpp>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

struct Add : Definition<Add> {
  static constexpr std::string_view name = "add", infix = "+", onnx = "Add";
  static constexpr bool takes_integers = true;
  static auto value(Lanes auto a, Lanes auto b) { return a + b; }
  static Value slope(const Backward& at) { return at.adjoint; }
};

struct Subtract : Definition<Subtract> {
  static constexpr std::string_view name = "subtract", infix = "-", onnx = "Sub";
  static constexpr bool takes_integers = true;
  static auto value(Lanes auto a, Lanes auto b) { return a - b; }
  static Value slope(const Backward& at) { return at.input == 0 ? at.adjoint : -at.adjoint; }
  /// `&&` and `||` take x != 0, which is 1 - (x == 0), also of what is 0 or 1 already.
  static Value shortcut(const Inputs& in) {
    const bool tests_again = constant_value(in[0]) == 1.0 && is_op(in[1], kinds::equal) &&
                             constant_value(in[1].input(1)) == 0.0 && is_truth(in[1].input(0));
    return tests_again ? in[1].input(0) : Value();
  }
};

struct Multiply : Definition<Multiply> {
  static constexpr std::string_view name = "multiply", infix = "*", onnx = "Mul";
  static constexpr bool takes_integers = true;
  static auto value(Lanes auto a, Lanes auto b) { return a * b; }
  static Value slope(const Backward& at) { return at.adjoint * at.inputs[1 - at.input]; }
  static Value shortcut(const Inputs& in) {
    if (constant_value(in[0]) == 1.0) return in[1];
    return constant_value(in[1]) == 1.0 ? in[0] : Value();
  }
};

struct Divide : Definition<Divide> {
  static constexpr std::string_view name = "divide", infix = "/", onnx = "Div";
  static constexpr double cost = 0.08;
  static constexpr bool is_for_the_divider = true;
  static auto value(Lanes auto a, Lanes auto b) { return a / b; }
  /// The reciprocal is as small as the divisor, and other slopes by the same divisor share it.
  static Value slope(const Backward& at) {
    const Value share =
        call(kinds::divide_by_reciprocal, {at.adjoint, 1 / at.inputs[1], at.inputs[1]});
    return at.input == 0 ? share : -(share * at.output);
  }
  /// The reciprocal of a power of two is exact.
  static Value shortcut(const Inputs& in) {
    const double divisor = constant_value(in[1]).value_or(0);
    int exponent = 0;
    if (std::abs(std::frexp(divisor, &exponent)) != 0.5 || std::abs(exponent) > 100) return {};
    return divisor == 1 ? in[0] : in[0] * (1 / divisor);
  }
};

/// a r, for r = 1 / b. The reciprocal of a b near the largest number is flushed to 0, so that is
/// divided by.
struct DivideByReciprocal : Definition<DivideByReciprocal> {
  static constexpr std::string_view name = "divide_by_reciprocal";
  static constexpr double cost = 0.025;
  static auto value(Lanes auto a, Lanes auto r, Lanes auto b) {
    return choose_rarely(equals(r, 0), [&] { return a / b; }, a * r);
  }
  static Value slope(const Backward& at) {
    const Inputs& in = at.inputs;
    if (at.input == 1) return {};
    const Value share = call(kinds::divide_by_reciprocal, {at.adjoint, in[1], in[2]});
    return at.input == 0 ? share : -(share * at.output);
  }
  /// No root is that large.
  static Value shortcut(const Inputs& in) {
    const bool is_in_range = is_op(in[2], kinds::sqrt) || constant_value(in[1]).value_or(0) != 0;
    return is_in_range ? in[0] * in[1] : Value();
  }
};

struct Negate : Definition<Negate> {
  static constexpr std::string_view name = "negate", infix = "-", onnx = "Neg";
  static constexpr bool takes_integers = true;
  static auto value(Lanes auto x) { return -x; }
  static Value slope(const Backward& at) { return -at.adjoint; }
  static Value shortcut(const Inputs& in) {
    return is_op(in[0], kinds::negate) ? in[0].input(0) : Value();
  }
};

struct Squared : Definition<Squared> {
  static constexpr std::string_view name = "square";
  static constexpr bool takes_integers = true;
  static auto value(Lanes auto x) { return x * x; }
  static Value slope(const Backward& at) { return 2 * at.adjoint * at.inputs[0]; }
};

struct Abs : Definition<Abs> {
  static constexpr std::string_view name = "abs", onnx = "Abs";
  static constexpr bool takes_integers = true;
  static auto value(Lanes auto x) { return magnitude(x); }
  static Value slope(const Backward& at) { return at.adjoint * sign(at.inputs[0]); }
};

struct Sign : Definition<Sign> {
  static constexpr std::string_view name = "sign", onnx = "Sign";
  static constexpr double cost = 0.05;
  static constexpr bool takes_integers = true;
  /// The sum keeps a zero or a NaN, and flushes a subnormal number.
  static auto value(Lanes auto x) { return choose(x > 0, 1, choose(x < 0, -1, x + x)); }
  static Value slope(const Backward& /*at*/) { return {}; }
};

struct Floor : Definition<Floor> {
  static constexpr std::string_view name = "floor", onnx = "Floor";
  static auto value(Lanes auto x) { return apply<Primitive::floor>(x); }
  static Value slope(const Backward& /*at*/) { return {}; }
};

/// From here on, every number is whole.
template <class V>
constexpr double all_whole = 1 / std::numeric_limits<ElementOf<V>>::epsilon();

struct Round : Definition<Round> {
  static constexpr std::string_view name = "round", onnx = "Round";
  static constexpr double cost = 0.06;
  template <Lanes V>
  static V value(V x) {
    const V size = magnitude(x);
    return choose(size < all_whole<V>, with_sign_of((size + all_whole<V>)-all_whole<V>, x), x);
  }
  static Value slope(const Backward& /*at*/) { return {}; }
};

struct Mod : Definition<Mod> {
  static constexpr std::string_view name = "mod";
  static constexpr double cost = 0.2;

  /// With the right quotient, one fused step is exact. Division may have rounded it up by one.
  template <Lanes V>
  static V value(V a, V b) {
    const V quotient = apply<Primitive::floor>(a / b);
    const V first = multiply_subtract(quotient, b, a);
    const V rest = choose((first ^ sign_bit(b)) < 0, multiply_subtract(quotient - 1, b, a), first);
    const auto exact = []<class T>(T x, T y) {
      const T left = std::fmod(x, y);
      return left != 0 && (left < 0) != (y < 0) ? left + y : left;
    };
    const V usual = choose(magnitude(quotient) < all_whole<V>, rest, not_a_number);
    const V any =
        choose_rarely(either_is_nan(usual, usual), [&] { return each_lane(a, b, exact); }, usual);
    return with_sign_of(magnitude(any), b);
  }
  static Value slope(const Backward& at) {
    if (at.input == 0) return at.adjoint;
    return at.adjoint * round((at.output - at.inputs[0]) / at.inputs[1]);
  }
};

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

const FunctionKind& kinds::add = WEFT_KIND(Add);
const FunctionKind& kinds::subtract = WEFT_KIND(Subtract);
const FunctionKind& kinds::multiply = WEFT_KIND(Multiply);
const FunctionKind& kinds::divide = WEFT_KIND(Divide);
const FunctionKind& kinds::divide_by_reciprocal = WEFT_KIND(DivideByReciprocal);
const FunctionKind& kinds::negate = WEFT_KIND(Negate);
const FunctionKind& kinds::square = WEFT_KIND(Squared);

Value operator+(const Operand& a, const Operand& b) { return call(kinds::add, {a, b}); }
Value operator-(const Operand& a, const Operand& b) { return call(kinds::subtract, {a, b}); }
Value operator*(const Operand& a, const Operand& b) { return call(kinds::multiply, {a, b}); }
Value operator/(const Operand& a, const Operand& b) { return call(kinds::divide, {a, b}); }
Value operator-(const Traced& x) { return call(kinds::negate, {x}); }
Value square(const Traced& x) { return call(kinds::square, {x}); }
Value abs(const Traced& x) { return call(WEFT_KIND(Abs), {x}); }
Value sign(const Traced& x) { return call(WEFT_KIND(Sign), {x}); }
Value floor(const Traced& x) { return call(WEFT_KIND(Floor), {x}); }
Value round(const Traced& x) { return call(WEFT_KIND(Round), {x}); }

Value ceil(const Traced& x) {
  const CallSite site(x.place);
  return -floor(-x);
}

Value mod(const Operand& a, const Operand& b) {
  const CallSite site(a.place);
  const Inputs inputs = to_inputs("mod", {a, b});
  if (is_float(inputs[0].dtype()) || is_float(inputs[1].dtype()))
    return call(WEFT_KIND(Mod), {inputs[0], inputs[1]});
  if (b.number == 0.0) fail("mod: cannot divide {} by 0", inputs[0]);
  const Value divisor = b.number ? inputs[1]
                                 : required(inputs[1], inputs[1] != 0,
                                            fmt::format("mod: cannot divide {} by a 0 in {}",
                                                        inputs[0].label(), inputs[1].label()));
  // Every i32 is exact in f64.
  return unchecked_cast(mod(cast(inputs[0], DType::f64), cast(divisor, DType::f64)), DType::i32);
}

}  // namespace weft
#endif
