#pragma once

#include <weft/autodiff/check/report.hpp>
#include <weft/graph/op.hpp>

#include <functional>

namespace weft {

/// Applies the ops under test to some inputs.
using OpFunction = std::function<Value(const Inputs&)>;

/// Tests every op that `apply` adds to a graph, on a sample for each input: its shape rule, that
/// its kernel writes all of the output and nothing else, that f32 and f64 agree, what it promises
/// in `traits` and `split`, and its derivatives up to `options.order` (0 for none).
Report check_op(const OpFunction& apply, const std::vector<Tensor>& samples,
                const CheckOptions& options = {.order = 2});

namespace detail {
/// All of their elements in one vector of the graph's float type.
Value all_in_a_row(const std::vector<Value>& values);
}  // namespace detail

/// The same for one op, with all of its outputs.
template <std::derived_from<Op> T>
Report check_op(const T& op, const std::vector<Tensor>& samples,
                const CheckOptions& options = {.order = 2},
                std::source_location place = WEFT_HERE) {
  const auto apply = [&](const Inputs& inputs) {
    if constexpr (std::derived_from<T, TupleOp>) {
      return detail::all_in_a_row(apply_tuple_op(op, inputs, place));
    } else {
      return apply_op(op, inputs, place);
    }
  };
  return check_op(apply, samples, options);
}

}  // namespace weft
