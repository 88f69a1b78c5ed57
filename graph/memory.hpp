#pragma once

#include <weft/graph/shape.hpp>

#include <cstddef>
#include <memory>

namespace weft {

/// The size of a cache line and of the widest SIMD vector.
inline constexpr Index alignment = 64;

constexpr Index divide_up(Index count, Index divisor) { return (count + divisor - 1) / divisor; }
constexpr Index round_up(Index count, Index multiple) {
  return divide_up(count, multiple) * multiple;
}

/// Uninitialised memory on cache lines of its own. Throws an Error if there is not enough.
std::shared_ptr<std::byte> allocate(Index bytes);

}  // namespace weft
