#pragma once

#include <vector>

namespace weft {

/// intercept + slopes . x, with a slope for each of a schema's features.
struct LinearFunction {
  std::vector<double> slopes;  ///< In the order of `Schema::features`.
  double intercept = 0;        ///< Its value where all features are 0.
};

}  // namespace weft
