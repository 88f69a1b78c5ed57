// Functions of vectors that are right on the whole line, infinities and NaN included; Highway's own
// hold only in a range. This header is read once for each target.
#if defined(WEFT_KERNELS_MATH) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_KERNELS_MATH
#undef WEFT_KERNELS_MATH
#else
#define WEFT_KERNELS_MATH
#endif

#include <weft/ops/kernels/simd.hpp>

#include <hwy/contrib/math/math-inl.h>

#include <cmath>
#include <limits>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// 1 where the mask is set and 0 elsewhere.
template <class V, class Mask>
HWY_INLINE V indicator(Mask mask) {
  return hn::IfThenElseZero(mask, all<V>(1));
}

/// `x` where `mask` is not zero. The rest is zero even if `x` is not finite.
template <class V>
HWY_INLINE V keep(V x, V mask) {
  return hn::IfThenZeroElse(mask == all<V>(0), x);
}

/// The larger, or NaN if either is.
template <class V>
HWY_INLINE V maximum(V a, V b) {
  return hn::IfThenElse(a == a, hn::IfThenElse(a > b, a, b), a);  // NOLINT(misc-redundant-*)
}

template <class V>
HWY_INLINE V minimum(V a, V b) {
  return hn::IfThenElse(a == a, hn::IfThenElse(a < b, a, b), a);  // NOLINT(misc-redundant-*)
}

/// `minimum(maximum(x, low), high)`. With bounds that a loop does not change, it costs half as
/// much.
template <class V>
HWY_INLINE V clip(V x, V low, V high) {
  const V raised = hn::IfThenElse(x < low, low, x);
  const V inside = hn::IfThenElse(raised > high, high, raised);
  if constexpr (std::integral<Lane<V>>) {
    return inside;
  } else {  // A lane of all ones is a NaN.
    return hn::Or(inside, hn::VecFromMask(Tag<Lane<V>>(), hn::Or(hn::IsNaN(low), hn::IsNaN(high))));
  }
}

template <class V>
HWY_INLINE V relu(V x) {
  return hn::IfThenZeroElse(x < all<V>(0), x);
}

template <class V>
HWY_INLINE V sign(V x) {
  return hn::IfThenElse(x > all<V>(0), all<V>(1), hn::IfThenElse(x < all<V>(0), all<V>(-1), x));
}

/// e^x as 2 half_power (1 + excess).
template <class V>
struct Exponential {
  V half_power;
  V excess;
};

/// 1/first! + r/(first + 1)! + ... up to the term in 1/last!, given 1/first!.
template <int first, int last, class V>
HWY_INLINE V exponential_series(V r, double coefficient) {
  if constexpr (first == last) {
    return all<V>(coefficient);
  } else {
    const V rest = exponential_series<first + 1, last>(r, coefficient / (first + 1));
    return hn::MulAdd(rest, r, all<V>(coefficient));
  }
}

/// Writes x as n ln 2 + r with |r| <= ln 2 / 2 (Cody and Waite 1980), and sums the series in r.
template <class V>
HWY_INLINE Exponential<V> exponential(V x) {
  using T = Lane<V>;
  using Limits = std::numeric_limits<T>;
  constexpr bool single = sizeof(T) == 4;
  // At these bounds half_power becomes 0, and the product overflows.
  const V low = all<V>(single ? -87.3 : -708.4);
  const V high = all<V>(single ? 88.8 : 709.8);
  x = hn::IfThenElse(x < low, low, hn::IfThenElse(x > high, high, x));

  // Adding this rounds to a whole number, and leaves the exponent of 2^(n - 1) in the low bits.
  const V shifter = all<V>(1.5 / Limits::epsilon() + Limits::max_exponent - 2);
  const V shifted = hn::MulAdd(x, all<V>(std::numbers::log2e), shifter);
  const V n = shifted - shifter;
  const auto bits = hn::BitCast(hn::RebindToUnsigned<Tag<T>>(), shifted);
  const V half_power = hn::BitCast(Tag<T>(), hn::ShiftLeft<Limits::digits - 1>(bits));

  // ln 2 in two parts, the first so short that n times it is exact.
  V r = hn::NegMulAdd(n, all<V>(0.693145751953125), x);
  r = hn::NegMulAdd(n, all<V>(1.42860682030941723212e-6), r);
  return {half_power, hn::MulAdd(r * r, exponential_series<2, (single ? 7 : 13)>(r, 0.5), r)};
}

template <class V>
HWY_INLINE V exp(V x) {
  const Exponential<V> parts = exponential(x);
  return hn::MulAdd(parts.excess, all<V>(2), all<V>(2)) * parts.half_power;
}

template <class V>
HWY_INLINE V expm1(V x) {
  const Exponential<V> parts = exponential(x);
  return all<V>(2) * hn::MulAdd(parts.half_power, parts.excess, parts.half_power - all<V>(0.5));
}

template <class V>
HWY_INLINE V log(V x) {
  const V undefined = all<V>(std::numeric_limits<double>::quiet_NaN());
  const V positive = hn::IfThenElse(x == all<V>(infinity), x, hn::Log(Tag<Lane<V>>(), x));
  const V other = hn::IfThenElse(x == all<V>(0), all<V>(-infinity), undefined);
  return hn::IfThenElse(x > all<V>(0), positive, other);
}

/// The quotient undoes the rounding of 1 + x (Goldberg 1991).
template <class V>
HWY_INLINE V log1p(V x) {
  const V rounded = all<V>(1) + x;
  const auto is_x = hn::Or(rounded == all<V>(1), x == all<V>(infinity));
  return hn::IfThenElse(is_x, x, log(rounded) * (x / (rounded - all<V>(1))));
}

template <class V>
HWY_INLINE V tanh(V x) {
  const V drop = expm1(all<V>(-2) * hn::Abs(x));
  return hn::CopySign(drop / (drop + all<V>(2)), x);
}

template <class V>
HWY_INLINE V sigmoid(V x) {
  return all<V>(1) / (all<V>(1) + exp(hn::Neg(x)));
}

/// A slope that is found from a function's result has lost 8 bits by the time it is this small.
inline constexpr double least_slope_from_result = 1.0 / 256;

/// e^-|x| / (1 + e^-|x|)^2, which is the sigmoid's slope. It is seldom needed.
template <class V>
HWY_NOINLINE V slope_in_the_tail(V x) {
  const V power = exp(hn::Neg(hn::Abs(x)));
  const V sum = all<V>(1) + power;
  return power / (sum * sum);
}

/// For y = tanh x.
template <class V>
HWY_INLINE V tanh_slope(V y, V x) {
  const V slope = all<V>(1) - y * y;
  const auto is_far = slope < all<V>(least_slope_from_result);
  if (HWY_LIKELY(hn::AllFalse(Tag<Lane<V>>(), is_far))) return slope;
  return hn::IfThenElse(is_far, all<V>(4) * slope_in_the_tail(x + x), slope);
}

/// For y = sigmoid x.
template <class V>
HWY_INLINE V sigmoid_slope(V y, V x) {
  const V rest = all<V>(1) - y;
  const auto is_far = rest < all<V>(least_slope_from_result);
  if (HWY_LIKELY(hn::AllFalse(Tag<Lane<V>>(), is_far))) return y * rest;
  return hn::IfThenElse(is_far, slope_in_the_tail(x), y * rest);
}

template <class V>
HWY_INLINE V softplus(V x) {
  return relu(x) + log1p(exp(hn::Neg(hn::Abs(x))));
}

/// Applies a function of two numbers lane by lane.
template <class V, class Function>
HWY_INLINE V each_lane(V a, V b, Function function) {
  std::array<Lane<V>, lanes<Lane<V>>> first{};
  std::array<Lane<V>, lanes<Lane<V>>> second{};
  store(a, first.data());
  store(b, second.data());
  for (std::size_t i = 0; i < first.size(); ++i) first[i] = function(first[i], second[i]);
  return load(first.data());
}

template <class V>
HWY_INLINE V pow(V base, V exponent) {
  return each_lane(base, exponent, [](auto a, auto b) { return std::pow(a, b); });
}

/// `fast` where Highway's sine and cosine hold, and `exact` of the angle elsewhere.
template <class V, class Function>
HWY_INLINE V with_large_angles(V angle, V fast, Function exact) {
  const auto small = hn::Abs(angle) < all<V>(39000);
  if (hn::AllTrue(Tag<Lane<V>>(), small)) return fast;
  return hn::IfThenElse(small, fast, each_lane(angle, angle, exact));
}

template <class V>
HWY_INLINE V sin(V x) {
  return with_large_angles(x, hn::Sin(Tag<Lane<V>>(), x), [](auto a, auto) { return std::sin(a); });
}

template <class V>
HWY_INLINE V cos(V x) {
  return with_large_angles(x, hn::Cos(Tag<Lane<V>>(), x), [](auto a, auto) { return std::cos(a); });
}

}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
