#pragma once

#include <weft/graph/type.hpp>

namespace weft {

/// The first `kept` places of a stable sort of `count` elements, in which NaN is the largest. The
/// elements lie `step` apart, and so do the places.
struct RankingLayout {
  Index count = 0;
  Index kept = 0;
  Index step = 1;
  bool descending = false;

  [[nodiscard]] Index scratch_bytes(DType dtype) const;
};

using RankingFunction = void (*)(const RankingLayout& layout, const void* elements,
                                 std::int32_t* places, std::byte* scratch);

RankingFunction ranking_function(DType dtype);

}  // namespace weft
