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

/// 2 Phi(-x) e^(x^2 / 2) from x = 0 until Phi(-x) is 0, as a numerator and a denominator. It also
/// makes up for the rounding of ln 2 below, whose effect is as smooth as x^2.
template <class V>
constexpr auto normal_tail() {
  if constexpr (is_single<V>) {
    return std::pair{std::array{1.0, 0.682123054, 0.216406401, 0.0289683501, 4.28112923e-07},
                     std::array{1.0, 1.48000228, 0.897332975, 0.270693778, 0.036332487}};
  } else {
    return std::pair{
        std::array{1.0, 1.5511604458490467, 1.1901196138031849, 0.58010045234129815,
                   0.19603700165181639, 0.047437923058543725, 0.0082191724279115207,
                   0.00098662015970579211, 7.5025138363273374e-05, 2.793901954841643e-06},
        std::array{1.0, 2.3490450066519051, 2.5643863572420762, 1.7176237516562609,
                   0.78406487691679005, 0.25580907943465248, 0.060684161729097671,
                   0.010395235057362052, 0.0012400466313129339, 9.4030066562961732e-05,
                   3.5016368182841503e-06}};
  }
}

/// e^(-r / 2) for |r| <= ln 2.
template <class V>
constexpr auto decay() {
  if constexpr (is_single<V>) {
    return std::array{1.0, -0.499999855, 0.124997872, -0.0208345216, 0.0026186232, -0.000259115682};
  } else {
    return std::array{1.0,
                      -0.5,
                      0.12500000000000031,
                      -0.02083333333333277,
                      0.0026041666666573602,
                      -0.0002604166666734413,
                      2.1701388978714325e-05,
                      -1.5500991746955542e-06,
                      9.6880822680083e-08,
                      -5.3823490553414562e-09,
                      2.698344338244473e-10,
                      -1.2202793684891403e-11};
  }
}

/// Phi(-x), given x^2 as the product of `a` and `b`. That is -2 n ln 2 + r, with what the product
/// rounds away put back, as the exponential would magnify it. Callers stop x where 2^(n - 1) has
/// just become 0.
template <Lanes V>
V share_above(V x, V a, V b) {
  constexpr auto fit = normal_tail<V>();
  const V square = a * b;
  const auto [n, half_power] = nearest_power(square, -std::numbers::log2e / 2);
  const V r = multiply_add(n, 2 * std::numbers::ln2, square) - multiply_subtract(a, b, square);
  return polynomial(x, fit.first) / polynomial(x, fit.second) * polynomial(r, decay<V>()) *
         half_power;
}

struct Erfc : Definition<Erfc> {
  static constexpr std::string_view name = "erfc";
  static constexpr double cost = 0.5;
  template <Lanes V>
  static V value(V x) {
    const V size = smaller(is_single<V> ? 9.34 : 26.61, magnitude(x));
    const V tail = 2 * share_above(std::numbers::sqrt2 * size, 2 * size, size);
    return choose(x < 0, 2 - tail, tail);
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
    const V size = smaller(is_single<V> ? 13.2 : 37.64, magnitude(x));
    const V tail = share_above(size, size, size);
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
