#pragma once

#include <weft/graph/computation.hpp>

namespace weft {

/// Makes the weighted means that are terms of a step's loss divide by what their minibatch would
/// weigh if its rows were average ones. By its own weight, a minibatch with a rare and heavy row
/// would count for no more than one without. Returns the updates that find those averages, when run
/// on all rows.
Updates divide_by_average_weights(Computation& step);

}  // namespace weft
