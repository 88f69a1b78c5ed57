#include <weft/models/layers/initializers.hpp>
#include <weft/models/mixture/components.hpp>
#include <weft/models/mixture/linear_experts.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/variants.hpp>

#include <cmath>

namespace weft {

LinearExperts::LinearExperts(const Value& inputs, const Value& targets, const Schema& schema,
                             const std::vector<Index>& branching, const Tensor& floors)
    : y(targets) {
  Graph graph = inputs.graph();
  const bool gaussian = schema.task == Task::regress;
  const Index width = inputs.shape()[1] + 1;
  x = concatenate({inputs, broadcast_to(graph.constant(1, inputs.dtype()), {batch, 1})}, 1);
  if (gaussian) x = cast(x, DType::f64);

  // Gaussian experts are solved for at once, so only the gates can make their starts differ.
  const Initializer gate_start =
      init::normal(gaussian ? 3 / std::sqrt(static_cast<double>(width)) : 0.2);
  for (const Index fan_out : branching) {
    gates.push_back(typed_parameter(x, fmt::format("gate{}", gates.size()),
                                    {width, experts * fan_out}, gate_start));
    const Value logits = matmul(x, gates.back());
    gate_logits = gate_logits.empty()
                      ? logits
                      : nested_gate(gate_logits, reshape(logits, {batch, experts, fan_out}));
    experts *= fan_out;
  }
  const Shape per_expert{experts, schema.outputs()};
  weights = typed_parameter(x, "experts", {width, per_expert.size()},
                            init::normal(gaussian ? 0.01 : 0.2));
  outputs = reshape(matmul(x, weights), join({batch}, per_expert));
  if (!gaussian) return;
  y = expand_dims(cast_like(targets, x), 1);
  floor = graph.state("variance_floors", floors);
  log_variances = typed_parameter(x, "log_variances", per_expert, init::zeros());
  variances = maximum(exp(log_variances), floor);
}

Mixture LinearExperts::mixture(double l2) const {
  Value squares = precise_sum(square(weights));
  for (const Value& gate : gates) squares = squares + 10 * precise_sum(square(gate));
  const Value log_densities =
      !variances.empty()
          ? sum(normal_log_density(y, outputs, variances), 2)
          : -cross_entropy(outputs, broadcast_to(expand_dims(y, 1), {batch, experts}));
  return {log_densities, gate_logits, l2 > 0 ? l2 / 2 * squares : Value()};
}

std::vector<Updates> LinearExperts::least_squares(const Value& h, double l2) const {
  const Index width = x.shape()[1];
  const Shape per_output = variances.shape();
  const auto weighted_sums = [&](const Value& rows) {
    return matmul(transpose(reshape(rows, {batch, -1})), x);
  };
  const Value gram =
      reshape(weighted_sums(expand_dims(h, 2) * expand_dims(x, 1)), {experts, 1, width, width});
  const Value residual_moments =
      reshape(weighted_sums(expand_dims(h, 2) * (y - outputs)), join(per_output, {width}));

  // Solved as a step from the current weights. A trace of damping then makes any system regular,
  // and the step still raises Q.
  const Value identity = identity_matrix(x.graph(), width, x.dtype());
  const Value ridge = expand_dims(l2 * variances, 2);
  const Value system = gram + identity * (expand_dims(ridge, 3) + 1e-10 * gram + 1e-12);
  const Value step = solve(
      system, residual_moments - ridge * reshape(transpose(weights), residual_moments.shape()));

  const Value owned = expand_dims(sum(h, 0), 1);
  const Value spread = sum(expand_dims(h, 2) * square(y - outputs), 0) / owned;
  return {{{weights, weights + transpose(reshape(step, {-1, width}))}},
          {{log_variances, where(owned > 1e-12, log(maximum(spread, floor)), log_variances)}}};
}

Value LinearExperts::rows_behind(const Value& parameter, const Value& h) const {
  const Value owned = broadcast_to(expand_dims(sum(h, 0), 1), outputs.shape().axes(1));
  if (parameter.is(weights)) return reshape(owned, {-1});
  return parameter.is(log_variances) ? owned : Value();
}

}  // namespace weft
