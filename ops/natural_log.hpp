// The logarithm of Lanes. Like exponential.hpp, which must come before it, this text is included
// within the namespace of each target.

/// 2/3, 2/5, 2/7, ...
template <std::size_t count>
consteval std::array<double, count> odd_reciprocals() {
  std::array<double, count> terms{};
  for (std::size_t i = 0; i < count; ++i) terms[i] = 2.0 / static_cast<double>(2 * i + 3);
  return terms;
}

/// ln x + `correction`, for a finite x above 0. With x = 2^n (1 + f), where 1 + f is within a
/// factor of sqrt 2 of 1, ln(1 + f) is 2 artanh s for s = f / (2 + f). As 2 s is f - f s, the
/// exact f can be taken out of that series.
template <Lanes V>
V log_of_positive(V x, V correction) {
  constexpr auto series = odd_reciprocals<(is_single<V> ? 4 : 10)>();
  constexpr double bias = std::numeric_limits<ElementOf<V>>::max_exponent - 1;
  const V fraction = bits_not_in(infinity, x) | 1;
  const V exponent = (shift_out_of_exponent(x) | shifter<V>)-(shifter<V> + bias);
  const auto is_high = fraction > std::numbers::sqrt2;
  const V n = choose(is_high, exponent + 1, exponent);
  const V f = choose(is_high, 0.5 * fraction, fraction) - 1;
  const V s = f / (2 + f);
  const V rest = multiply_subtract(s * s, power_series(s * s, series), f);
  const V small = multiply_subtract(s, rest, multiply_add(n, ln2_low, correction));
  return multiply_add(n, ln2_high, f + small);
}

/// The same for any x.
template <Lanes V>
V natural_log(V x, V correction = 0) {
  const V positive = choose(x < infinity, log_of_positive(x, correction), x);
  return choose(x > 0, positive, choose(equals(x, 0), -infinity, not_a_number));
}
