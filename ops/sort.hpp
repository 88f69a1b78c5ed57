#pragma once

#include <weft/graph/value.hpp>

// NaN is larger than any number here, and equal elements keep their order.

namespace weft {

/// The elements along an axis, from least to largest.
Value sort(const Traced& x, Axis axis = -1);
/// The i32 positions that those come from.
Value argsort(const Traced& x, Axis axis = -1);

/// What `top_k` gives.
struct TopK {
  Value values;   ///< From the largest down.
  Value indices;  ///< Their positions, in i32.
};

/// The `k` largest elements along an axis.
TopK top_k(const Traced& x, Index k, Axis axis = -1);

}  // namespace weft
