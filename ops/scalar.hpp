#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>

/// Functions of one number without calls or branches, so that the compiler can turn a loop over
/// them into SIMD code; it cannot with those of `<cmath>`. They are within a few units in the last
/// place.
namespace weft::scalar {

namespace detail {

template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

/// `condition ? a : b` in bits, since compilers turn a choice between floats into a branch.
template <class T>
constexpr T choose(bool condition, T a, T b) {
  const Bits<T> mask = Bits<T>{0} - Bits<T>{condition};
  return std::bit_cast<T>((std::bit_cast<Bits<T>>(a) & mask) | (std::bit_cast<Bits<T>>(b) & ~mask));
}

/// `x`, in a form that stops GCC's fast-math flags from regrouping the sums around it. Only the
/// least subnormal number changes, to 0, but it must compute `x` as written to find out. Clang has
/// a pragma for this.
template <class T>
constexpr T as_rounded(T x) {
#ifdef __ASSOCIATIVE_MATH__
  return choose(std::bit_cast<Bits<T>>(x) == 1, T{0}, x);
#else
  return x;
#endif
}

/// 1 + r/n (1 + r/(n + 1) (...)), for as many terms as T needs.
template <int n, class T>
constexpr T series(T r) {
  if constexpr (n > (sizeof(T) == 4 ? 7 : 13)) {
    return 1;
  } else {
    return 1 + r * (T{1} / n) * series<n + 1>(r);
  }
}

/// e^x - `subtracted`, from x = n ln 2 + r and the series in r.
template <int subtracted, class T>
constexpr T exp_less(T x) {
#ifdef __clang__
#pragma clang fp reassociate(off)
#endif
  using Limits = std::numeric_limits<T>;
  constexpr T low = sizeof(T) == 4 ? T(-87.3) : T(-708.4);
  constexpr T high = sizeof(T) == 4 ? T(88.8) : T(709.8);
  constexpr T shifter = T(1.5) / Limits::epsilon() + (Limits::max_exponent - 2);
  x = choose(x < low, low, choose(x > high, high, x));
  const T shifted = x * std::numbers::log2e_v<T> + shifter;
  const T n = as_rounded(as_rounded(shifted) - shifter);
  const T half_power = std::bit_cast<T>(std::bit_cast<Bits<T>>(shifted) << (Limits::digits - 1));
  const T r = as_rounded(x - n * T(0.693145751953125)) - n * T(1.42860682030941723212e-6);
  return 2 * (half_power * (r * series<2>(r)) + as_rounded(half_power - T(0.5) * subtracted));
}

}  // namespace detail

/// e^x.
template <std::floating_point T>
constexpr T exp(T x) {
  return detail::exp_less<0>(x);
}

/// e^x - 1, precise near 0.
template <std::floating_point T>
constexpr T expm1(T x) {
  return detail::exp_less<1>(x);
}

/// 1 / (1 + e^-x).
template <std::floating_point T>
constexpr T sigmoid(T x) {
  return 1 / (1 + exp(-x));
}

/// The hyperbolic tangent.
template <std::floating_point T>
constexpr T tanh(T x) {
  const T rise = expm1(2 * detail::choose(x > 20, T{20}, x));
  return rise / (rise + 2);
}

}  // namespace weft::scalar
