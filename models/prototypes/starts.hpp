#pragma once

#include <weft/graph/random.hpp>
#include <weft/graph/tensor.hpp>
#include <weft/models/interface/settings.hpp>
#include <weft/models/prototypes/centre_start.hpp>

namespace weft {

Setting centre_start_setting(CentreStart& start);

/// `count` of the f32 `rows`. Some repeat if there are too few.
Tensor choose_centres(const Tensor& rows, Index count, CentreStart start, Random random);

}  // namespace weft
