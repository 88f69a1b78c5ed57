#pragma once

#include <weft/graph/value.hpp>

namespace weft {

/// Replaces an axis by two, [windows, size]: the windows of `size` that start `stride` apart.
Value unfold(const Traced& x, Axis axis, Index size, Index stride = 1);

/// The transpose of `unfold`: lays the windows on `axis` and the next back along one axis of
/// `length`, adding where they overlap.
Value fold(const Traced& windows, Axis axis, Index length, Index stride = 1);

}  // namespace weft
