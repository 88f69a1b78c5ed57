#pragma once

#include <weft/graph/type.hpp>

namespace weft {

/// What is made of a row's exponentials.
enum class Normalization : std::uint8_t {
  softmax,
  log_softmax,
  logsumexp,
  cross_entropy,
  cross_entropy_slope,  ///< The softmax, less 1 at the label.
};

/// `pointers` holds the output, the logits and, for the last two, a valid label for each row.
using SoftmaxFunction = void (*)(Index rows, Index columns, void* const* pointers);

SoftmaxFunction softmax_function(Normalization normalization, DType dtype);

}  // namespace weft
