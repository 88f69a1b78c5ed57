#pragma once

#include <weft/graph/tensor.hpp>

namespace weft {

/// Points on the plane of the two principal components of `rows`, at `coordinates` [count, 2],
/// which are in standard deviations from the mean.
Tensor on_principal_plane(const Tensor& rows, const Tensor& coordinates);

/// The rows' coordinates on that plane, [rows, 2].
Tensor principal_scores(const Tensor& rows);

}  // namespace weft
