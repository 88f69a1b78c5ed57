// The logarithm of the gamma function, and its derivatives. Negative arguments are rare, and are
// taken a lane at a time.

#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bernoulli.hpp>
#include <weft/ops/functions.hpp>

#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weft/ops/gamma.cpp"
#include <hwy/foreach_target.h>
// Read once for each target, so after foreach_target.h.
#include <weft/ops/define.hpp>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

#include <weft/ops/exponential.hpp>
#include <weft/ops/natural_log.hpp>

// The polynomials are minimax fits, from scripts/fit_polynomials.py.

/// lgamma(2 + t) / t for |t| <= 1/2.
template <class V>
constexpr auto lgamma_near_two() {
  if constexpr (is_single<V>) {
    return std::array{0.422784343,    0.322467006,   -0.0673532721, 0.0205820181,
                      -0.00736635386, 0.00287573176, -0.0013127431, 0.000577413969};
  } else {
    return std::array{0.42278433509846713,     0.32246703342411326,     -0.067352301053195618,
                      0.020580808427777285,    -0.0073855510289377148,  0.0028905103312074358,
                      -0.0011927539009290397,  0.00050966951106125053,  -0.00022315497854913092,
                      9.9457731519512669e-05,  -4.4923718312483323e-05, 2.0505152640214461e-05,
                      -9.4563321794714369e-06, 4.386590596578215e-06,   -1.9742033622033665e-06,
                      9.1574367755698305e-07,  -5.8123496588875645e-07, 2.8279460262819253e-07};
  }
}

/// digamma(y) y / (y - its root) from y = 1 to 2, in powers of y - 3/2.
template <class V>
constexpr auto digamma_near_root() {
  if constexpr (is_single<V>) {
    return std::array{1.42658382,     0.31561529,    -0.0628144546,  0.0179177506,
                      -0.00590927626, 0.00224210509, -0.000849327424};
  } else {
    return std::array{1.4265838140477494,      0.31561474410964191,     -0.062813694920299909,
                      0.017935099659953737,    -0.0059218363728885262,  0.0021055245431754292,
                      -0.00078088241700598345, 0.00029713872799960002,  -0.0001149233594477282,
                      4.4924827229554156e-05,  -1.7694379453292305e-05, 7.0015892535046808e-06,
                      -2.744981246745862e-06,  1.0880810198698502e-06,  -5.1762670122496529e-07,
                      2.1071049252532567e-07};
  }
}

/// The derivative of digamma of order n, where x is not negative. It steps up to where the
/// asymptotic series holds.
double polygamma_of_positive(double n, double x) {
  double sum = 0;  // In units of (-1)^(n + 1) n!.
  while (x < 12 + 2 * n) sum += std::pow(x++, -n - 1);
  double term = std::pow(x, -n);
  sum += (n == 0 ? -std::log(x) : term / n) + term / (2 * x);
  double k = 2;
  for (const double number : bernoulli_numbers) {
    term *= (k == 2 ? 1 : (n + k - 2) / (k - 1)) * (n + k - 1) / (k * x * x);
    sum += number * term;
    k += 2;
  }
  return sum * std::tgamma(n + 1) * (std::fmod(n, 2) == 0 ? -1 : 1);
}

/// For any x. The difference of the values at x and at 1 - x has a period of 1.
constexpr auto scalar_polygamma = []<class T>(T order, T x) {
  const auto at = [&](double y) { return polygamma_of_positive(order, y); };
  if (!(x < 0)) return static_cast<T>(at(x));
  const double sign = std::fmod(order, 2) == 0 ? 1 : -1;
  const double y = x;
  if (y == std::floor(y)) return static_cast<T>(sign < 0 ? infinity : not_a_number);
  return static_cast<T>(at(y - std::floor(y)) + sign * (at(1 - y) - at(std::ceil(y) - y)));
};

/// `positive` where x is not negative.
template <Lanes V>
V with_negatives(int order, V x, V positive) {
  return choose_rarely(x < 0, [&] { return each_lane(V(order), x, scalar_polygamma); }, positive);
}

struct Lgamma : Definition<Lgamma> {
  static constexpr std::string_view name = "lgamma";
  static constexpr double cost = 0.8;

  /// A small x is moved to within 1/2 of 2, by Gamma(x + 1) = x Gamma(x).
  template <Lanes V>
  static V value(V x) {
    const V whole = apply<Primitive::floor>(x + 0.5);
    V factors = choose(whole < 2, x * choose(whole < 1, x + 1, 1), 1);
    for (int j = 1; j + 1 < start_of_stirling; ++j)
      factors = factors * choose(j + 1 < whole, x - j, 1);
    const auto is_small = x < start_of_stirling;
    const V logarithm = natural_log(choose(is_small, factors, x));
    const V small = multiply_add(x - whole, polynomial(x - whole, lgamma_near_two<V>()),
                                 choose(whole < 2, -logarithm, logarithm));
    const V inverse = 1 / x;
    const V series = polynomial(inverse * inverse, stirling_series<(is_single<V> ? 2 : 8)>);
    const V large = multiply_add(x - 0.5, logarithm - 1,
                                 multiply_add(inverse, series, log_root_of_two_pi - 0.5));
    // std::lgamma writes a global variable.
    const auto exact = []<class T>(T a, T) {
      int sign = 0;
      return static_cast<T>(lgamma_r(a, &sign));
    };
    return choose_rarely(
        x < 0, [&] { return each_lane(x, x, exact); }, choose(is_small, small, large));
  }
  static Value slope(const Backward& at) { return at.adjoint * digamma(at.inputs[0]); }
};

struct Digamma : Definition<Digamma> {
  static constexpr std::string_view name = "digamma";
  static constexpr double cost = 0.9;

  /// A small x is moved to a y from 1 to 2, by digamma(x + 1) = digamma(x) + 1 / x. Those fractions
  /// are added up over one denominator.
  template <Lanes V>
  static V value(V x) {
    constexpr double root_high = is_single<V> ? 0x1.762d86p+0 : 0x1.762d86356be3fp+0;
    constexpr double root_low = is_single<V> ? 1.2438149938918909e-08 : 9.549995429965697e-17;
    const V fraction = x - apply<Primitive::floor>(x);
    const V y = fraction + 1;
    V above = choose(x < 1, -1, 0);
    V below = choose(x < 1, x, 1);
    for (int j = 1; j + 1 < start_of_stirling; ++j) {
      above = choose(j + 1 <= x, multiply_add(above, x - j, below), above);
      below = choose(j + 1 <= x, below * (x - j), below);
    }
    const auto is_small = x < start_of_stirling;
    const V inverse = 1 / choose(is_small, y * below, x);
    const V at_y = (fraction + (1 - root_high) - root_low) *
                   polynomial(fraction - 0.5, digamma_near_root<V>());
    constexpr auto series =
        bernoulli_series<(is_single<V> ? 2 : 8)>([](double n) { return 1 / n; });
    const V rest = multiply_add(inverse, polynomial(inverse * inverse, series), 0.5);
    return with_negatives(0, x,
                          choose(is_small, multiply_add(at_y, below, above * y) * inverse,
                                 multiply_subtract(inverse, rest, natural_log(x))));
  }
  static Value slope(const Backward& at) { return at.adjoint * polygamma(1, at.inputs[0]); }
};

struct Trigamma : Definition<Trigamma> {
  static constexpr std::string_view name = "trigamma";
  static constexpr double cost = 0.5;

  template <Lanes V>
  static V value(V x) {
    constexpr int steps = is_single<V> ? 4 : 10;
    constexpr auto series = bernoulli_series<(is_single<V> ? 4 : 8)>([](double) { return 1.0; });
    const V inverse = 1 / (x + steps);
    const V rest = multiply_add(inverse, polynomial(inverse * inverse, series), 0.5);
    V sum = multiply_add(inverse * inverse, rest, inverse);
    for (int j = steps - 1; j >= 0; --j) sum = sum + 1 / ((x + j) * (x + j));
    return with_negatives(1, x, sum);
  }
  static Value slope(const Backward& at) { return at.adjoint * polygamma(2, at.inputs[0]); }
};

/// Its order was given as a number.
struct Polygamma : Definition<Polygamma> {
  static constexpr std::string_view name = "polygamma";
  static constexpr double cost = 200;
  static auto value(Lanes auto x, Lanes auto order) {
    return each_lane(order, x, scalar_polygamma);
  }
  static Value slope(const Backward& at) {
    const auto order = static_cast<int>(at.inputs[1].node().literal.value());
    return at.input == 0 ? at.adjoint * polygamma(order + 1, at.inputs[0]) : Value();
  }
};

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

Value lgamma(const Traced& x) { return call(WEFT_KIND(Lgamma), {x}); }
Value digamma(const Traced& x) { return call(WEFT_KIND(Digamma), {x}); }

Value polygamma(int order, const Traced& x) {
  const CallSite site(x.place);
  constexpr int highest = 20;
  if (order < 0 || order > highest)
    fail("polygamma: the order must be from 0 to {}, not {}", highest, order);
  if (order < 2) return order == 0 ? digamma(x) : call(WEFT_KIND(Trigamma), {x});
  return call(WEFT_KIND(Polygamma), {x, order});
}

}  // namespace weft
#endif
