#include <weft/ops/arithmetic.hpp>
#include <weft/ops/functions.hpp>
#include <weft/ops/variants.hpp>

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

// The polynomials are minimax fits, from scripts/fit_polynomials.py.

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

/// Phi(-x) e^(x^2 / 2) (x + 4) from x = 0 until Phi(-x) is 0, in powers of (x - 4) / (x + 4).
template <class V>
constexpr auto normal_tail() {
  if constexpr (is_single<V>) {
    return std::array{0.755285173,   -0.60789677,   0.387134066,   -0.186518349,  0.0604391297,
                      -0.0075497421, -0.0036653969, 0.00155991187, 0.000401965905};
  } else {
    return std::array{0.75528513041575129,     -0.60789664197189031,    0.38713740074226649,
                      -0.18652185795985166,    0.060396574888534185,    -0.007540188960967021,
                      -0.0034796923238282029,  0.0016308183825285388,   0.00013334390399723296,
                      -0.00023109441704327754, -1.906004801446092e-06,  3.5142620531294402e-05,
                      7.0884598717075025e-07,  -5.9152865393911618e-06, -6.1214283858238015e-07,
                      1.0149380664804558e-06,  2.4637363166533013e-07,  -1.5076843990860914e-07,
                      -6.2502721080856304e-08, 1.3618855470513401e-08,  7.9992720275110842e-09};
  }
}

/// Phi(-x), given x^2 / 2 as the product of `a` and `b`. The exponential would magnify what that
/// product rounds away, so that is put back.
template <Lanes V>
V share_above(V x, V a, V b) {
  const V reciprocal = 1 / (x + 4);
  const V scale = polynomial((x - 4) * reciprocal, normal_tail<V>()) * reciprocal;
  const V exponent = -a * b;
  const V lost = multiply_add(a, b, exponent);
  return exponential(exponent) * multiply_subtract(scale, lost, scale);
}

struct Erfc : Definition<Erfc> {
  static constexpr std::string_view name = "erfc";
  static constexpr double cost = 0.5;
  template <Lanes V>
  static V value(V x) {
    const V size = smaller(is_single<V> ? 9.8 : 28, magnitude(x));
    const V tail = 2 * share_above(std::numbers::sqrt2 * size, size, size);
    return choose(equals(x, 0), 1, choose(x < 0, 2 - tail, tail));
  }
  static Value slope(const Backward& at) { return -Erf::slope(at); }
};

/// Phi, the share of a standard normal distribution that lies below x. Taken from erf, it would
/// cancel to 0 in the lower tail.
struct NormalCdf : Definition<NormalCdf> {
  static constexpr std::string_view name = "normal_cdf";
  static constexpr double cost = 0.5;
  template <Lanes V>
  static V value(V x) {
    const V size = smaller(is_single<V> ? 14 : 40, magnitude(x));
    const V tail = share_above(size, 0.5 * size, size);
    return choose(x < 0, tail, 1 - tail);
  }
  static Value slope(const Backward& at) {
    constexpr double peak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    return at.adjoint * (peak * exp(-0.5 * square(at.inputs[0])));
  }
};

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

const FunctionKind& kinds::normal_cdf = WEFT_KIND(NormalCdf);

Value erf(const Traced& x) { return call(WEFT_KIND(Erf), {x}); }
Value erfc(const Traced& x) { return call(WEFT_KIND(Erfc), {x}); }

Value gelu(const Value& x) { return weigh_finite_slopes(x, call(kinds::normal_cdf, {x})); }

}  // namespace weft
#endif
