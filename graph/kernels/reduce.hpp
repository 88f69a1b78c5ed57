#pragma once

#include <weft/graph/type.hpp>

namespace weft {

/// An input of [outer, count, step], of whose last axis the first `inner` elements are reduced to
/// an output of [outer, inner].
struct ReduceLayout {
  Index outer = 1;
  Index count = 1;
  Index inner = 1;
  Index step = 1;
  /// Whether each column is summed as a row would be. It is for all columns of one narrow matrix.
  bool interleaved = false;
};

/// `max` and `min` give NaN if there is one; `argmax` and `argmin` give the place of the first NaN,
/// or else of the first extreme.
enum class Reduction : std::uint8_t { sum, prod, max, min, argmax, argmin };

using ReduceFunction = void (*)(const ReduceLayout& layout, const void* input, void* output);

ReduceFunction reduce_function(const ReduceLayout& layout, Reduction reduction, DType dtype);

/// Adds `count` floats to as many totals.
using AccumulateFunction = void (*)(const void* terms, Index count, double* totals);

AccumulateFunction accumulate_function(DType dtype);

}  // namespace weft
