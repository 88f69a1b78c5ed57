#pragma once

#include <weft/graph/value.hpp>

namespace weft {

// Each gives a loss for every element, and never broadcasts: [n, 1] against [n] is an error.

/// (prediction - target)^2.
Value squared_error(const Value& prediction, const Value& target);

/// -t ln p - (1 - t) ln (1 - p), with p = sigmoid(logits). The target may also be i32.
Value binary_cross_entropy(const Value& logits, const Value& target);

}  // namespace weft
