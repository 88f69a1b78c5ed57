// The exponential and its relatives, for every kind of number that Weft computes with. This text is
// included within a namespace that has its primitives: once by scalar.hpp for plain numbers, and
// once for each target by the files that define functions. So it has no guard and no includes.
/// \cond

/// c[first] + c[first + step] x + c[first + 2 step] x^2 + ...
template <std::size_t first = 0, std::size_t step = 1, class V, std::size_t count>
constexpr V polynomial(V x, const std::array<double, count>& c) {
  if constexpr (first + step >= count) {
    return V(c[first]);
  } else {
    return multiply_add(polynomial<first + step, step>(x, c), x, V(c[first]));
  }
}

/// The same for a series whose terms fall fast. A long one is two chains side by side, as a loop
/// over a small state waits for each result.
template <class V, std::size_t count>
constexpr V power_series(V x, const std::array<double, count>& c) {
  if constexpr (count < 8) {
    return polynomial(x, c);
  } else {
    const V square = x * x;
    return multiply_add(multiply_add(polynomial<2, 2>(square, c), x, polynomial<1, 2>(square, c)),
                        x, V(c[0]));
  }
}

/// 1/first!, sign/(first + step)!, sign^2/(first + 2 step)!, ...
template <std::size_t count>
consteval std::array<double, count> taylor_terms(int first, int step = 1, double sign = 1) {
  std::array<double, count> terms{};
  double term = 1;
  int factor = 1;
  for (std::size_t i = 0; i < count; ++i, term *= sign) {
    while (factor < first + static_cast<int>(i) * step) term /= ++factor;
    terms[i] = term;
  }
  return terms;
}

template <class V>
inline constexpr bool is_single = sizeof(ElementOf<V>) == 4;

/// Added to a small number, this rounds it to a whole one, which is then in the lowest bits.
template <class V>
inline constexpr double shifter = 1.5 / std::numeric_limits<ElementOf<V>>::epsilon();

/// ln 2 in two parts, the first so short that any exponent times it is exact.
inline constexpr double ln2_high = 0.693145751953125;
inline constexpr double ln2_low = 1.42860682030941723212e-6;

template <class V>
struct PowerOfTwo {
  V n;
  V half_power;
};

/// The whole number n nearest to x times `factor`, and 2^(n - 1).
template <class V>
constexpr PowerOfTwo<V> nearest_power(V x, double factor) {
  // The low bits of `shifted` are the exponent of 2^(n - 1).
  const V shift(shifter<V> + std::numeric_limits<ElementOf<V>>::max_exponent - 2);
  const V shifted = multiply_add(x, V(factor), shift);
  return {as_rounded(as_rounded(shifted) - shift), shift_into_exponent(shifted)};
}

/// e^x as 2 half_power (1 + excess).
template <class V>
struct Exponential {
  V half_power;
  V excess;
};

/// Writes x as n ln 2 + r with |r| <= ln 2 / 2 (Cody and Waite 1980), and sums the series in r.
template <class V>
constexpr Exponential<V> exponential_parts(V x) {
  constexpr auto series = taylor_terms<(is_single<V> ? 6 : 12)>(2);
  // At these bounds half_power becomes 0, and the product overflows.
  x = larger(V(is_single<V> ? -87.3 : -708.4), smaller(V(is_single<V> ? 88.8 : 709.8), x));
  const auto [n, half_power] = nearest_power(x, std::numbers::log2e);
  const V r = multiply_subtract(n, V(ln2_low), as_rounded(multiply_subtract(n, V(ln2_high), x)));
  return {half_power, multiply_add(r * r, power_series(r, series), r)};
}

template <class V>
constexpr V exponential(V x) {
  const Exponential<V> parts = exponential_parts(x);
  return multiply_add(parts.excess, V(2), V(2)) * parts.half_power;
}

template <class V>
constexpr V exponential_less_one(V x) {
  const Exponential<V> parts = exponential_parts(x);
  return 2 * multiply_add(parts.half_power, parts.excess, as_rounded(parts.half_power - V(0.5)));
}

template <class V>
constexpr V logistic(V x) {
  return 1 / (1 + exponential(-x));
}

template <class V>
constexpr V hyperbolic_tangent(V x) {
  const V drop = exponential_less_one(-2 * magnitude(x));
  return with_sign_of(magnitude(drop / (drop + 2)), x);
}

/// \endcond
