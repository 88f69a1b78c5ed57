#include <weft/graph/call_site.hpp>
#include <weft/models/layers/experts.hpp>
#include <weft/models/layers/support.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/variants.hpp>

#include <cmath>

namespace weft {
namespace {

/// A Dense layer for each expert, of which each row takes the one that it chose.
Value chosen_dense(const Value& x, const Value& choices, Index experts, Index outputs,
                   const std::string& name) {
  Graph graph = x.graph();
  const Index inputs = x.shape()[-1];
  const double limit =
      std::sqrt(6 / static_cast<double>(inputs + outputs));  // Glorot's, for one expert.
  const Value weight =
      graph.parameter(name + ".weight", {experts, inputs, outputs}, init::uniform(-limit, limit));
  const Value bias = graph.parameter(name + ".bias", {experts, outputs}, init::zeros());
  return gather_matmul(x, weight, choices) + gather(bias, choices);
}

/// Over all axes but the last; 0 if there are no rows.
Value mean_of_rows(const Value& x) {
  const int last = x.rank() - 1;
  return sum_axes(x, 0, last) /
         maximum(element_count(x.graph(), x.shape().axes(0, last), x.dtype()), 1);
}

}  // namespace

SparseExperts sparse_experts(const Traced& x, const SparseExpertsOptions& options) {
  const CallSite site(x.place);
  const Index width = feature_count("sparse_experts", x);
  const Index experts = options.experts;
  if (options.top < 1 || options.top > experts)
    fail("sparse_experts: top cannot be {}; it must be from 1 to the {} experts", options.top,
         experts);
  if (options.hidden < 0 || options.outputs < 0 || !options.activation)
    fail("sparse_experts: hidden and outputs must not be negative, nor the activation empty");
  const std::string stem = layer_name(x.graph(), options.name, "experts");
  const Value logits = dense(x, experts, stem + ".gate", {.bias = {}});
  const Value gate = softmax(logits);
  const auto [best, choices] = top_k(logits, options.top);
  const Value weights = options.top > 1 ? softmax(best) : take_along_axis(gate, choices, -1);

  const Value copies = broadcast_to(expand_dims(x, -2), join(choices.shape(), {width}));
  const Value hidden = options.activation(chosen_dense(
      copies, choices, experts, options.hidden > 0 ? options.hidden : 4 * width, stem + ".hidden"));
  const Value outputs = chosen_dense(
      hidden, choices, experts, options.outputs > 0 ? options.outputs : width, stem + ".output");
  const Value shares = mean_of_rows(one_hot(choices, experts, x.dtype()));
  return {sum(expand_dims(weights, -1) * outputs, -2), experts * sum(shares * mean_of_rows(gate)),
          choices};
}

}  // namespace weft
