#pragma once

#include <weft/graph/shape.hpp>

#include <cstdint>
#include <span>
#include <string_view>

namespace weft {

/// A seeded generator (SplitMix64; Steele, Lea and Flood 2014). Its n-th number is a hash of the
/// seed and n, so streams are cheap to split and do not depend on the standard library.
class Random {
 public:
  /// Equal seeds give equal streams, on any platform.
  explicit Random(std::uint64_t seed = 0) : state_(mix(seed + increment)) {}

  /// An independent stream, the same for the same key.
  [[nodiscard]] Random split(std::uint64_t key) const { return Random(state_ ^ mix(key + 1)); }
  /// The same for a key of text.
  [[nodiscard]] Random split(std::string_view key) const;

  /// 64 random bits.
  std::uint64_t bits() { return mix(state_ += increment); }
  /// Passes over `count` calls of `bits`, at once.
  void skip(std::uint64_t count) { state_ += count * increment; }

  /// Uniform on [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }
  /// Uniform on [low, high).
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  /// Standard normal.
  double normal();
  /// Uniform on 0, 1, ..., count - 1.
  Index below(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }

  /// Puts the items in a random order.
  void shuffle(std::span<std::int32_t> items);

 private:
  static constexpr std::uint64_t increment = 0x9E3779B97F4A7C15;

  static constexpr std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace weft
