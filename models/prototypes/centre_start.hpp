#pragma once

#include <cstdint>

namespace weft {

/// How the first centres of clusters are chosen.
enum class CentreStart : std::uint8_t {
  /// Rows drawn in proportion to their squared distance from those already chosen (Arthur and
  /// Vassilvitskii 2007), the best of a few draws each time.
  kmeans_plus_plus,
  random,  ///< Rows drawn at random.
};

}  // namespace weft
