#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>

/// Functions of one number without calls or branches, so that the compiler can turn a loop over
/// them into SIMD code; it cannot with those of `<cmath>`. They are the formulas of the ops of the
/// same names, and are within a few units in the last place.
namespace weft::scalar {

namespace detail {

// The primitives of exponential.hpp, for plain numbers.

template <class T>
using ElementOf = T;
template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
constexpr Bits<T> bits_of(T x) {
  return std::bit_cast<Bits<T>>(x);
}

/// `condition ? a : b` in bits, since compilers turn a choice between floats into a branch.
template <class T>
constexpr T choose(bool condition, T a, T b) {
  const Bits<T> mask = Bits<T>{0} - Bits<T>{condition};
  return std::bit_cast<T>((bits_of(a) & mask) | (bits_of(b) & ~mask));
}

template <class T>
constexpr T larger(T a, T b) {
  return choose(a > b, a, b);
}
template <class T>
constexpr T smaller(T a, T b) {
  return choose(a < b, a, b);
}
template <class T>
constexpr T magnitude(T x) {
  return std::bit_cast<T>(bits_of(x) & (~Bits<T>{0} >> 1U));
}
template <class T>
constexpr T with_sign_of(T x, T model) {
  return std::bit_cast<T>(bits_of(x) | (bits_of(model) & ~(~Bits<T>{0} >> 1U)));
}
template <class T>
constexpr T shift_into_exponent(T x) {
  return std::bit_cast<T>(bits_of(x) << (std::numeric_limits<T>::digits - 1));
}

#ifdef __clang__
#pragma float_control(push)
#pragma clang fp reassociate(off)
#endif

/// The compiler fuses it where the processor can.
template <class T>
constexpr T multiply_add(T a, T b, T c) {
  return a * b + c;
}
template <class T>
constexpr T multiply_subtract(T a, T b, T c) {
  return multiply_add(-a, b, c);
}

/// `x`, in a form that stops fast-math flags from regrouping the sums around it. Only the least
/// subnormal number changes, to 0, but a compiler must compute `x` as written to find out. Clang
/// needs this as well as the pragma, and has no macro that tells when.
template <class T>
constexpr T as_rounded(T x) {
#if defined(__ASSOCIATIVE_MATH__) || defined(__clang__)
  return choose(bits_of(x) == 1, T{0}, x);
#else
  return x;
#endif
}

#include <weft/ops/exponential.hpp>

#ifdef __clang__
#pragma float_control(pop)
#endif

}  // namespace detail

/// e^x.
template <std::floating_point T>
constexpr T exp(T x) {
  return detail::exponential(x);
}

/// e^x - 1, precise near 0.
template <std::floating_point T>
constexpr T expm1(T x) {
  return detail::exponential_less_one(x);
}

/// 1 / (1 + e^-x).
template <std::floating_point T>
constexpr T sigmoid(T x) {
  return detail::logistic(x);
}

/// The hyperbolic tangent.
template <std::floating_point T>
constexpr T tanh(T x) {
  return detail::hyperbolic_tangent(x);
}

}  // namespace weft::scalar
