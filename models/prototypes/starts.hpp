#pragma once

#include <weft/graph/random.hpp>
#include <weft/graph/tensor.hpp>
#include <weft/models/settings.hpp>

namespace weft {

enum class CentreStart : std::uint8_t {
  /// Rows drawn in proportion to their squared distance from those already chosen (Arthur and
  /// Vassilvitskii 2007), the best of a few draws each time.
  kmeans_plus_plus,
  random,
};

Syntax<CentreStart> centre_start_syntax();

/// `count` of the f32 `rows`. Some repeat if there are too few.
Tensor choose_centres(const Tensor& rows, Index count, CentreStart start, Random random);

}  // namespace weft
