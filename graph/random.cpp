#include <weft/graph/random.hpp>

#include <cmath>
#include <numbers>

namespace weft {

Random Random::split(std::string_view key) const {
  Random stream = *this;
  for (const char letter : key) stream = stream.split(static_cast<unsigned char>(letter));
  return stream;
}

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log1p(-uniform()));  // Box and Muller (1958).
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

void Random::shuffle(std::span<std::int32_t> items) {
  for (Index left = std::ssize(items); left > 1; --left) {
    std::swap(items[left - 1], items[below(left)]);
  }
}

}  // namespace weft
