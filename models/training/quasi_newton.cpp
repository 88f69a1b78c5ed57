#include <weft/autodiff/grad.hpp>
#include <weft/autodiff/no_gradient.hpp>
#include <weft/models/training/flat.hpp>
#include <weft/models/training/objective.hpp>
#include <weft/models/training/optimizer_state.hpp>
#include <weft/models/training/quasi_newton.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>

namespace weft::detail {
namespace {

/// A step s, the change y in the gradient over it, and rho = 1 / s.y, which is 0 in an unused pair.
struct Pair {
  Value s;
  Value y;
  Value rho;
};

/// A vector as its largest size times one whose squares neither overflow nor vanish.
struct Factored {
  explicit Factored(const Value& x) : size(max(abs(x))), rest(x / where(size, size, 1)) {}

  Value size;
  Value rest;
};

/// The two-loop recursion: the estimated inverse Hessian times `gradient`. The newest pair is
/// first, and the estimate starts from a multiple of the squared `scales`.
Value times_inverse_hessian(const std::vector<Pair>& pairs, const Value& scales,
                            const Value& gradient) {
  Value q = gradient;
  std::vector<Value> alphas;
  for (const auto& [s, y, rho] : pairs) {
    alphas.push_back(rho * dot(s, q));
    q = q - alphas.back() * y;
  }
  // The multiple is s.y / y.y. With nothing to go on, the step has length 1.
  const Pair& newest = pairs.front();
  const Factored y_scaled(scales * newest.y);
  const Factored q_scaled(scales * q);
  const Value length = where(newest.rho,
                             q_scaled.size / y_scaled.size /
                                 (newest.rho * y_scaled.size * dot(y_scaled.rest, y_scaled.rest)),
                             1 / sqrt(maximum(dot(q_scaled.rest, q_scaled.rest), 1)));
  q = scales * (length * q_scaled.rest);
  for (std::size_t i = pairs.size(); i-- > 0;) {
    const auto& [s, y, rho] = pairs[i];
    q = q + (alphas[i] - rho * dot(y, q)) * s;
  }
  return q;
}

Value flat_scales(const std::vector<Value>& weights, const std::map<NodeId, Value>& scales) {
  const Value one = weights[0].graph().constant(1);
  std::vector<Value> parts;
  for (const Value& weight : weights) {
    const auto scale = scales.find(weight.id());
    parts.push_back(broadcast_to(scale == scales.end() ? one : abs(scale->second), weight.shape()));
  }
  return flatten(parts);
}

double coarsest_epsilon(const Value& loss, const std::vector<Value>& weights) {
  const bool is_single = loss.graph().dtype() == DType::f32 || loss.dtype() == DType::f32 ||
                         std::ranges::count(weights, DType::f32, &Value::dtype) > 0;
  return is_single ? 0x1p-23 : 0x1p-52;
}

/// A parameter that has a slope in principle, but along which the loss has no curvature, is on a
/// plateau.
Value has_curvature_along_each(const std::vector<Value>& learned_scales,
                               const std::vector<Value>& gradients) {
  Value all = gradients[0].graph().constant(1);
  const std::vector<bool> unreached = are_no_gradients(gradients);
  for (std::size_t i = 0; i < gradients.size(); ++i) {
    if (!unreached[i] && gradients[i].shape().size() > 0) all = all && max(learned_scales[i]) > 0;
  }
  return all;
}

}  // namespace

QuasiNewton QuasiNewton::of(const std::vector<Value>& inputs, const Value& loss,
                            const std::vector<Value>& weights, int memory,
                            const std::map<NodeId, Value>& first_scales) {
  Graph graph = loss.graph();
  const Value here = flatten(weights);
  OptimizerState state(
      {.kind = "lbfgs",
       .settings = fmt::format("memory {}, order {}", memory, hash_of_names(weights))},
      weights);
  const auto kept = [&](const std::string& role, const Shape& shape) {
    return state.variable(role, Tensor::zeros(shape, here.dtype()), VariableRole::estimate);
  };
  const auto scratch = [&](const std::string& role, const Shape& shape, DType dtype) {
    return state.variable(role, Tensor::zeros(shape, dtype), VariableRole::scratch);
  };
  const Value origin = kept("origin", here.shape());
  const Value origin_gradient = kept("origin_gradient", here.shape());
  const Value direction = kept("direction", here.shape());
  const Value learned_scales = kept("scales", here.shape());
  const Value gradient = scratch("gradient", here.shape(), here.dtype());
  const Value scales = where(learned_scales, learned_scales, flat_scales(weights, first_scales));
  const auto start_line = [&](const Value& line) {
    return Updates{{origin, here}, {origin_gradient, gradient}, {direction, line}};
  };

  // A step without positive curvature would spoil the estimate, so its pair stays unused.
  const Value remembers = graph.input("remembers", {});
  const Value s = here - origin;
  const Value y = gradient - origin_gradient;
  const Value rho = 1 / dot(s, y);
  Pair next{s, y, keep(rho, remembers && max(abs(direction)) > 0 && rho > 0 && rho < INFINITY)};
  // The new pair takes the first place, and each held one moves to the place after its own.
  std::vector<Pair> pairs;
  Updates shift;
  for (int i = 0; i < memory; ++i) {
    const Pair held{kept(fmt::format("s{}", i), here.shape()),
                    kept(fmt::format("y{}", i), here.shape()), kept(fmt::format("rho{}", i), {})};
    shift += {{held.s, next.s}, {held.y, next.y}, {held.rho, next.rho}};
    pairs.push_back(next);
    next = {held.s, held.y, remembers * held.rho};
  }
  const Value descent_direction = -times_inverse_hessian(pairs, scales, gradient);

  const Value rows = scratch("rows", {}, here.dtype());
  const bool has_rows =
      std::ranges::any_of(inputs, [](const Value& input) { return input.shape().batch_first(); });
  const Value share =
      has_rows ? element_count(graph, {batch}, here.dtype()) / rows : graph.constant(1);
  const std::vector<Value> gradients = grad(loss, weights);
  const double epsilon = coarsest_epsilon(loss, weights);
  std::optional<Curvature> curvature;
  try {
    curvature = Curvature::of({inputs, loss, weights, share, gradient, scales, learned_scales,
                               epsilon, scratch, start_line});
  } catch (const Error&) {
    curvature.reset();  // The scales then stay as they are.
  }

  // Where there is no curvature, the slope holds for as far as a weight is large.
  const Value predicted_reduction =
      sum(where(learned_scales, square(scales * gradient) / 2, abs(gradient * here)));
  const Value rounding = sum(keep(square(epsilon * here / scales), learned_scales));
  const Value distance = graph.input("distance", {});
  const auto program = [](const Inputs& fed, const Inputs& outputs, const Updates& updates) {
    return compile(fed, outputs, updates, as_a_function);
  };
  return {
      .weights = weights,
      .epsilon = epsilon,
      .rows = rows,
      .gradient = gradient,
      .final_loss = state.variable("final_loss",
                                   Tensor::full({}, std::numeric_limits<double>::max(), DType::f64),
                                   VariableRole::estimate),
      .evaluate = program(inputs, {loss}, {{gradient, gradient + share * flatten(gradients)}}),
      .slope = program({}, {dot(gradient, direction), max(abs(gradient)) < INFINITY}, {}),
      .move = program({distance}, {},
                      assign_flat(weights, where(distance, origin + distance * direction, origin))),
      .start_next_line = program({remembers}, {dot(gradient, descent_direction)},
                                 shift + start_line(descent_direction)),
      .reset_scales = program({}, {}, {{learned_scales, zeros_like(here)}}),
      .optimality_measures = program(
          {},
          {predicted_reduction,
           has_curvature_along_each(unflatten(learned_scales, weights), gradients), rounding},
          {}),
      .curvature = curvature};
}

}  // namespace weft::detail
