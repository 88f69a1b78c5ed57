// The functions of scalar.hpp are compiled with a user's flags, and must be right under any of
// them.

#include <weft/ops/scalar.hpp>

#include <cmath>
#include <cstdio>

template <class T>
bool is_accurate() {
  for (int i = -3000; i < 3000; ++i) {
    const T x = static_cast<T>(i + 0.5) / 100;
    const long double wide = x;
    const auto is_near = [](T actual, long double expected) {
      return std::abs(actual / expected - 1) < 3 * std::numeric_limits<T>::epsilon();
    };
    if (is_near(weft::scalar::exp(x), std::exp(wide)) &&
        is_near(weft::scalar::expm1(x), std::expm1(wide)) &&
        is_near(weft::scalar::sigmoid(x), 1 / (1 + std::exp(-wide))) &&
        is_near(weft::scalar::tanh(x), std::tanh(wide)))
      continue;
    std::printf("A function is wrong at %Lg, in %zu bytes\n", wide, sizeof(T));
    return false;
  }
  return true;
}

int main() { return is_accurate<float>() && is_accurate<double>() ? 0 : 1; }
