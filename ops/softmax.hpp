#pragma once

#include <weft/ops/reduce.hpp>

namespace weft {

/// e^x over its sum along an axis. If every logit is -infinity, every result is 0.
Value softmax(const Traced& x, Axis axis = -1);
/// The logarithm of `softmax`, which holds where that underflows.
Value log_softmax(const Traced& x, Axis axis = -1);

/// ln sum e^x, without overflow.
Value logsumexp(const Traced& x);
/// The same along one axis.
Value logsumexp(const Traced& x, Axis axis, bool keep_axis = false);
/// The same over several axes.
template <class = void>
Value logsumexp(const Traced& x, const std::vector<int>& axes, bool keep_axes = false) {
  return detail::reduce_axes(detail::Statistic::logsumexp, x, axes, keep_axes);
}

/// -ln softmax(logits)[label] for each row. `target` holds i32 labels, with the shape of `logits`
/// less its last axis, or else probabilities with the shape of `logits`.
Value cross_entropy(const Traced& logits, const Traced& target);

}  // namespace weft
