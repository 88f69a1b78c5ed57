#pragma once

#include <weft/graph/value.hpp>

namespace weft {

/// sum(weights * losses) / sum(weights), or 0 if all weights are. A row of weight 0 adds nothing,
/// even if its loss is NaN. As a term of the loss in `fit`, it means the same at any batch size.
Value weighted_mean(const Traced& losses, const Traced& weights);

/// A weight for each of `classes`, such that each class in the i32 `labels` weighs the same in
/// total and the mean over rows is 1. `gather` turns it into row weights.
Tensor balanced_class_weights(const Tensor& labels, Index classes);

}  // namespace weft
