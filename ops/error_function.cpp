#include <weft/ops/arithmetic.hpp>
#include <weft/ops/functions.hpp>

#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weft/ops/error_function.cpp"
#include <hwy/foreach_target.h>
// Read once for each target, so after foreach_target.h.
#include <weft/ops/define.hpp>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

#include <weft/ops/exponential.hpp>

// The polynomials are minimax fits, from scripts/fit_erf.py.

/// erf(x) / x - 1 for |x| <= 1, in powers of x^2.
template <class V>
constexpr auto near_zero() {
  if constexpr (is_single<V>) {
    return std::array{0.128379166, -0.376126271,    0.112836,      -0.0268544381,
                      0.005189523, -0.000802073297, 7.88876213e-05};
  } else {
    return std::array{0.12837916709551256,     -0.37612638903183548,    0.11283791670945245,
                      -0.026866170643274925,   0.0052239776074134879,   -0.00085483259892455983,
                      0.00012055295307739071,  -1.4924744431117065e-05, 1.644751495573515e-06,
                      -1.6209156057778263e-07, 1.3722894290212712e-08,  -7.8010424859456269e-10};
  }
}

/// ln(1 - erf x) from x = 1 until erf rounds to 1, in powers of x - 1.
template <class V>
constexpr auto in_the_tail() {
  if constexpr (is_single<V>) {
    return std::array{-1.84960552,   -2.63896681,    -0.843118354,  -0.0415006576,
                      0.00989080474, -0.00182604741, 0.000185527603};
  } else {
    return std::array{-1.8496055099332482,     -2.6389675142347757,     -0.84310725635941541,
                      -0.041561098025019824,   0.010033825178460392,    -0.0019779012115413311,
                      0.00023731641720494903,  2.6296375864543025e-05,  -2.7199068140754603e-05,
                      9.6715101851684423e-06,  -2.1320743420680453e-06, 2.0491056559219973e-07,
                      5.7959307043541701e-08,  -3.337150326398024e-08,  8.5136029456882393e-09,
                      -1.3182153018171462e-09, 1.1923612342326474e-10,  -4.8609774541907146e-12};
  }
}

struct Erf : Definition<Erf> {
  static constexpr std::string_view name = "erf", onnx = "Erf";
  static constexpr double cost = 0.45;
  template <Lanes V>
  static V value(V x) {
    const V near = multiply_add(x, polynomial(x * x, near_zero<V>()), x);
    const V past_one = smaller(is_single<V> ? 4 : 6, magnitude(x)) - 1;
    const V far = 1 - exponential(polynomial(past_one, in_the_tail<V>()));
    return choose(past_one < 0, near, with_sign_of(far, x));
  }
  static Value slope(const Backward& at) {
    return at.adjoint * (2 * std::numbers::inv_sqrtpi * exp(-square(at.inputs[0])));
  }
};

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

Value erf(const Traced& x) { return call(WEFT_KIND(Erf), {x}); }

Value gelu(const Value& x) { return 0.5 * x * (1 + erf(x * (std::numbers::sqrt2 / 2))); }

}  // namespace weft
#endif
