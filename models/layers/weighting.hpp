#pragma once

#include <weft/graph/computation.hpp>

namespace weft {

/// sum(weights * losses) / sum(weights), or 0 if all weights are. A row of weight 0 adds nothing,
/// even if its loss is NaN. As a term of the loss in `fit`, it means the same at any batch size.
Value weighted_mean(const Value& losses, const Value& weights);

/// Makes the weighted means that are terms of a step's loss divide by what their minibatch would
/// weigh if its rows were average ones. By its own weight, a minibatch with a rare and heavy row
/// would count for no more than one without. Returns the updates that find those averages, when run
/// on all rows.
Updates divide_by_average_weights(Computation& step);

/// A weight for each of `classes`, such that each class in the i32 `labels` weighs the same in
/// total and the mean over rows is 1. `gather` turns it into row weights.
Tensor balanced_class_weights(const Tensor& labels, Index classes);

}  // namespace weft
