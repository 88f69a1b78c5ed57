#pragma once

#include <weft/graph/random.hpp>
#include <weft/graph/ranks.hpp>

namespace weft {

/// A table as a learner sees it.
struct Dataset {
  /// f32 [rows, features], scaled, with nothing missing.
  Tensor x;
  /// Labels as i32 [rows], where -1 is one that the schema lacks; or scaled f32 [rows, targets].
  /// Without targets it holds zeros.
  Tensor y;

  /// If `x` and `y` hold only one rank's rows. The members below speak of the whole.
  Shard shard{};

  /// The number of rows, on all ranks together.
  [[nodiscard]] Index rows() const { return shard.ranks ? shard.total : x.shape()[0]; }
  /// The inputs of `count` rows drawn at random, or of all if there are no more. Every rank gets
  /// them.
  [[nodiscard]] Tensor sample(Index count, Random random) const;
  /// A copy of these rows, in this order.
  [[nodiscard]] Dataset select(std::span<const std::int32_t> numbers) const;
  /// A checksum of the rows that does not depend on their order. It is never 0.
  [[nodiscard]] Index fingerprint() const;
};

}  // namespace weft
