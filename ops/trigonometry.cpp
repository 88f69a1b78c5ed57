#include <weft/ops/arithmetic.hpp>
#include <weft/ops/functions.hpp>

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

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

Value sin(const Traced& x) { return call(WEFT_KIND(Sin), {x}); }
Value cos(const Traced& x) { return call(WEFT_KIND(Cos), {x}); }

}  // namespace weft
#endif
