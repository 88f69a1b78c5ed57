#pragma once

#include <weft/graph/value.hpp>

namespace weft {

/// e^x over its sum along an axis. If every logit is -infinity, every result is 0.
Value softmax(const Value& x, Axis axis = -1);
Value log_softmax(const Value& x, Axis axis = -1);

/// ln sum e^x, without overflow.
Value logsumexp(const Value& x);
Value logsumexp(const Value& x, Axis axis, bool keep_axis = false);

/// -ln softmax(logits)[label] for each row. `target` holds i32 labels, with the shape of `logits`
/// less its last axis, or else probabilities with the shape of `logits`.
Value cross_entropy(const Value& logits, const Value& target);

}  // namespace weft
