#pragma once

#include <weft/graph/value.hpp>

namespace weft {

/// (prediction - target)^2 for each element. It never broadcasts: [n, 1] against [n] is an error.
Value squared_error(const Traced& prediction, const Traced& target);

/// -t ln p - (1 - t) ln (1 - p) for each element, with p = sigmoid(logits). The target has the
/// shape of the logits, and may also be i32.
Value binary_cross_entropy(const Traced& logits, const Traced& target);

}  // namespace weft
