#pragma once

#include <array>
#include <cstddef>

namespace weft {

/// B2, B4, B6, ..., of which the series of the gamma function and its relatives are made.
inline constexpr std::array bernoulli_numbers{1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                              5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};

/// From here on, those series hold to the last digit of a double.
inline constexpr double start_of_stirling = 8;

/// The first of them, each times `factor` of its subscript.
template <std::size_t count>
constexpr std::array<double, count> bernoulli_series(double (*factor)(double)) {
  std::array<double, count> terms{};
  for (std::size_t i = 0; i < count; ++i)
    terms[i] = bernoulli_numbers[i] * factor(2 * static_cast<double>(i + 1));
  return terms;
}

/// x (ln x! - (x + 1/2) ln x + x - ln sqrt(2 pi)), in powers of 1 / x^2.
template <std::size_t count>
inline constexpr auto stirling_series =
    bernoulli_series<count>([](double n) { return 1 / (n * (n - 1)); });

inline constexpr double log_root_of_two_pi = 0.91893853320467274178;

}  // namespace weft
