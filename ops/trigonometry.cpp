#include <weft/ops/arithmetic.hpp>
#include <weft/ops/functions.hpp>
#include <weft/ops/identity.hpp>
#include <weft/ops/select.hpp>

#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weft/ops/trigonometry.cpp"
#include <hwy/foreach_target.h>
// Read once for each target, so after foreach_target.h.
#include <weft/ops/define.hpp>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

#include <weft/ops/exponential.hpp>

/// Up to here, an angle has under 2^15 quarter turns. The C library takes larger ones.
constexpr double largest_angle = 39'000;

/// pi / 2 in parts. All but the last are so short that their multiples are exact.
template <class V>
constexpr auto quarter_turn() {
  if constexpr (is_single<V>) {
    return std::array{0x1.92p+0, 0x1.fbp-12, 0x1.51p-22, 0x1.0b4612p-34};
  } else {
    return std::array{0x1.921fb5444p+0, 0x1.68c234c4cp-39, 0x1.98a2e03707345p-77};
  }
}

/// sin(x + `quarters` pi / 2), for 0 or 1 of them. If that angle is n pi + r, it is (-1)^n sin r.
template <int quarters, Lanes V>
V shifted_sine(V x) {
  constexpr auto series = taylor_terms<(is_single<V> ? 6 : 10)>(3, 2, -1);
  const V shifted = quarters == 0 ? multiply_add(x, std::numbers::inv_pi, shifter<V>)
                                  : multiply_add(x, std::numbers::inv_pi, 0.5) + shifter<V>;
  const V n = shifted - shifter<V>;
  const V whole_quarters = multiply_add(n, 2, -quarters);
  V r = x;
  for (const double part : quarter_turn<V>()) r = multiply_subtract(whole_quarters, part, r);
  // The lowest bit of n becomes the sign, above the exponent of 1.
  constexpr double bias = std::numeric_limits<ElementOf<V>>::max_exponent - 1;
  const V sign = shift_into_exponent(multiply_add(n, 2 * (bias + 1), shifter<V> + bias));
  return sign * multiply_subtract(r * (r * r), polynomial(r * r, series), r);
}

struct Sin : Definition<Sin> {
  static constexpr std::string_view name = "sin", onnx = "Sin";
  static constexpr double cost = 0.4;
  static auto value(Lanes auto x) {
    const auto exact = [&] { return each_lane(x, x, [](auto a, auto) { return std::sin(a); }); };
    // The sine is odd, and this way it keeps the sign of a zero.
    return choose_rarely(magnitude(x) > largest_angle, exact,
                         shifted_sine<0>(magnitude(x)) ^ sign_bit(x));
  }
  static Value slope(const Backward& at) { return at.adjoint * cos(at.inputs[0]); }
};

struct Cos : Definition<Cos> {
  static constexpr std::string_view name = "cos", onnx = "Cos";
  static constexpr double cost = 0.4;
  static auto value(Lanes auto x) {
    const auto exact = [&] { return each_lane(x, x, [](auto a, auto) { return std::cos(a); }); };
    return choose_rarely(magnitude(x) > largest_angle, exact, shifted_sine<1>(magnitude(x)));
  }
  static Value slope(const Backward& at) { return -at.adjoint * sin(at.inputs[0]); }
};

/// (atan(q) / q - 1) / q^2 for q from 0 to 1, in powers of q^2, from scripts/fit_polynomials.py.
template <class V>
constexpr auto arctangent_series() {
  if constexpr (is_single<V>) {
    return std::array{-0.333332046, 0.199949338,  -0.142202808, 0.107016669,
                      -0.076270743, 0.0440839484, -0.016897974, 0.00305179583};
  } else {
    return std::array{-0.33333333333333282,    0.19999999999981627,    -0.14285714284129658,
                      0.11111111048827835,     -0.090909076896928134,  0.076922873723993104,
                      -0.066664624396241101,   0.058808597975897138,   -0.052549401906534808,
                      0.047269888329290938,    -0.042310553901523433,  0.036877644420278945,
                      -0.030269090855133386,   0.022424531690953917,   -0.01430727850685835,
                      0.0074798841361806466,   -0.0030287102418077878, 0.00088144900691794535,
                      -0.00016289179588810742, 1.4288301385566229e-05};
  }
}

/// The angle of the point (x, y), from that of its mirror image in the first octant.
template <Lanes V>
V angle_of(V y, V x) {
  const V up = magnitude(y);
  const V across = magnitude(x);
  const auto is_steep = across < up;
  const V ratio = choose(is_steep, across, up) / choose(is_steep, up, across);
  // Two zeros, and two infinities, have no ratio.
  const V q = choose(equals(up, across), choose(equals(up, 0), 0, 1), ratio);
  const V flat = multiply_add(q * (q * q), power_series(q * q, arctangent_series<V>()), q);
  const V right = choose(is_steep, std::numbers::pi / 2 - flat, flat);
  return with_sign_of(choose((sign_bit(x) | 1) < 0, std::numbers::pi - right, right), y);
}

/// sqrt(1 - x^2), precise near 1.
template <Lanes V>
V other_side(V x) {
  return apply<Primitive::square_root>((1 - x) * (1 + x));
}

struct Atan2 : Definition<Atan2> {
  static constexpr std::string_view name = "atan2";
  static constexpr double cost = 0.35;
  static auto value(Lanes auto y, Lanes auto x) { return angle_of(y, x); }
  /// In units of the larger side, the squares stay in range. At 0 and at infinity it is flat.
  static Value slope(const Backward& at) {
    const Value unit = stop_gradient(maximum(abs(at.inputs[0]), abs(at.inputs[1])));
    const Value y = at.inputs[0] / unit;
    const Value x = at.inputs[1] / unit;
    const Value share = at.adjoint / (unit * (square(x) + square(y)));
    return keep(share * (at.input == 0 ? x : -y), unit != 0 && unit != infinity);
  }
};

struct Atan : Definition<Atan> {
  static constexpr std::string_view name = "atan", onnx = "Atan";
  static constexpr double cost = 0.3;
  /// The 1 is made from x, as a number alone is no vector of generated code.
  static auto value(Lanes auto x) { return angle_of(x, (x & 0) | 1); }
  static Value slope(const Backward& at) { return at.adjoint / (1 + square(at.inputs[0])); }
};

struct Asin : Definition<Asin> {
  static constexpr std::string_view name = "asin", onnx = "Asin";
  static constexpr double cost = 0.45;
  static auto value(Lanes auto x) { return angle_of(x, other_side(x)); }
  static Value slope(const Backward& at) {
    return at.adjoint / sqrt((1 - at.inputs[0]) * (1 + at.inputs[0]));
  }
};

struct Acos : Definition<Acos> {
  static constexpr std::string_view name = "acos", onnx = "Acos";
  static constexpr double cost = 0.45;
  static auto value(Lanes auto x) { return angle_of(other_side(x), x); }
  static Value slope(const Backward& at) { return -Asin::slope(at); }
};

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

Value sin(const Traced& x) { return call(WEFT_KIND(Sin), {x}); }
Value cos(const Traced& x) { return call(WEFT_KIND(Cos), {x}); }
Value asin(const Traced& x) { return call(WEFT_KIND(Asin), {x}); }
Value acos(const Traced& x) { return call(WEFT_KIND(Acos), {x}); }
Value atan(const Traced& x) { return call(WEFT_KIND(Atan), {x}); }
Value atan2(const Operand& y, const Operand& x) { return call(WEFT_KIND(Atan2), {y, x}); }

Value tan(const Traced& x) {
  const CallSite site(x.place);
  return sin(x) / cos(x);
}

}  // namespace weft
#endif
