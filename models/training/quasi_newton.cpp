#include <weft/autodiff/grad.hpp>
#include <weft/autodiff/jacobian.hpp>
#include <weft/autodiff/no_gradient.hpp>
#include <weft/models/training/flat.hpp>
#include <weft/models/training/optimizer_state.hpp>
#include <weft/models/training/quasi_newton.hpp>
#include <weft/ops/ops.hpp>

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

Value is_finite(const Value& x) { return x - x == 0; }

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
  const Tensor zero = Tensor::zeros({}, here.dtype());
  const Tensor zeros = Tensor::zeros(here.shape(), here.dtype());
  const auto kept = [&](const std::string& role, const Tensor& first) {
    return state.variable(role, first, VariableRole::estimate);
  };
  const auto scratch = [&](const std::string& role, const Tensor& first) {
    return state.variable(role, first, VariableRole::scratch);
  };
  const auto program = [](const Inputs& fed, const Inputs& outputs, const Updates& updates) {
    return compile(fed, outputs, updates, as_a_function);
  };
  const Value origin = kept("origin", zeros);
  const Value origin_gradient = kept("origin_gradient", zeros);
  const Value direction = kept("direction", zeros);
  const Value gradient = scratch("gradient", zeros);
  const Value number = graph.input("number", {});

  const Value first = flat_scales(weights, first_scales);
  const Value learned_scales = kept("scales", zeros);
  const Value scales = where(learned_scales, learned_scales, first);

  // A step without positive curvature would spoil the estimate, so its pair stays unused.
  const Value s = here - origin;
  const Value y = gradient - origin_gradient;
  const Value rho = 1 / dot(s, y);
  Pair next{s, y, keep(rho, number && max(abs(direction)) > 0 && rho > 0 && is_finite(rho))};
  std::vector<Pair> pairs;
  Updates turn{{origin, here}, {origin_gradient, gradient}};
  for (int i = 0; i < memory; ++i) {
    const Pair held{kept(fmt::format("s{}", i), zeros), kept(fmt::format("y{}", i), zeros),
                    kept(fmt::format("rho{}", i), zero)};
    turn += {{held.s, next.s}, {held.y, next.y}, {held.rho, next.rho}};
    pairs.push_back(std::exchange(next, {held.s, held.y, number * held.rho}));
  }
  const Value downhill = -times_inverse_hessian(pairs, scales, gradient);
  turn.push_back({direction, downhill});

  const Value rows = scratch("rows", zero);
  const bool has_rows =
      std::ranges::any_of(inputs, [](const Value& input) { return input.shape().batch_first(); });
  const Value share =
      has_rows ? element_count(graph, {batch}, here.dtype()) / rows : graph.constant(1);
  const std::vector<Value> gradients = grad(loss, weights);
  const Value slopes = flatten(gradients);

  // With scales D and random signs z, the size of an entry of D H D z estimates the norm of that
  // row of D H D. Dividing the scales by its root brings the norms towards 1 (Bradley and Murray
  // 2011).
  const Value signs = scratch("signs", zeros);
  const Value bent = scratch("bent", zeros);
  const Value norms = scratch("norms", zeros);
  std::optional<Program> bend;
  try {
    const Value product = flatten(hvp(loss, weights, unflatten(scales * signs, weights)));
    bend = program(inputs, {}, {{bent, bent + share * (scales * product)}});
  } catch (const Error&) {
    bend.reset();  // The scales then stay as they are.
  }
  const Value norm = maximum(norms, abs(bent));
  const Value balanced = scales / sqrt(norm);
  const Value improves = number && balanced > 0 && is_finite(balanced);

  // Where there is no curvature, the slope holds for as far as a weight is large.
  const Value pull = scales * gradient;
  const Value promise = sum(where(learned_scales, square(pull) / 2, abs(gradient * here)));
  const bool is_single = here.dtype() == DType::f32 || loss.dtype() == DType::f32 ||
                         std::ranges::count(weights, DType::f32, &Value::dtype) > 0;
  const double epsilon = is_single ? 0x1p-23 : 0x1p-52;

  const auto start_line = [&](const Value& line) {
    const Value downward = where(dot(gradient, line) > 0, -line, line);
    return Updates{{origin, here}, {origin_gradient, gradient}, {direction, downward}};
  };
  const auto turn_to = [&](const Value& line) {
    return program({}, {-abs(dot(gradient, line))}, start_line(line));
  };

  const Value solution = scratch("solution", zeros);
  const Value residual = scratch("residual", zeros);
  const Value right_side = where(number, pull, signs);
  const Factored target(right_side);
  const Value target_size = scratch("target_size", zero);
  const Value curvature = dot(signs, bent);
  const Value length = keep(dot(residual, residual) / curvature, curvature > 0);
  const Value rest = residual - length * bent;
  const ConjugateGradients conjugate{
      program({number}, {},
              {{solution, zeros_like(here)},
               {residual, target.rest},
               {signs, target.rest},
               {target_size, target.size}}),
      program({}, {curvature / dot(signs, signs)},
              {{solution, solution + length * signs},
               {residual, rest},
               {signs,
                where(length, rest + dot(rest, rest) / dot(residual, residual) * signs, signs)}}),
      turn_to(scales * (target_size * solution)),
      program({number}, {}, start_line(scales * (number / sqrt(dot(signs, signs)) * signs)))};

  std::optional<Newton> newton;
  if (const Index count = here.shape()[0]; bend && count <= most_weights_for_newton) {
    const Value hessian = scratch("hessian", Tensor::zeros({count, count}, here.dtype()));
    const Value damping =
        4 * epsilon * static_cast<double>(count) * identity_matrix(graph, count, DType::f64);
    const Value step = solve(cast(hessian, DType::f64) + damping, cast(pull, DType::f64));
    newton = {hessian, turn_to(scales * cast_like(step, here))};
  }

  // A parameter that the loss depends on, but does not bend along at all, is on a plateau.
  Value all_bend = graph.constant(1);
  const std::vector<bool> unreached = are_no_gradients(gradients);
  const std::vector<Value> parts = unflatten(learned_scales, weights);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (!unreached[i] && parts[i].shape().size() > 0) all_bend = all_bend && max(parts[i]) > 0;
  }

  return {
      .weights = weights,
      .epsilon = epsilon,
      .rows = rows,
      .gradient = gradient,
      .bent = bent,
      .signs = signs,
      .final_loss =
          kept("final_loss", Tensor::full({}, std::numeric_limits<double>::max(), DType::f64)),
      .evaluate = program(inputs, {loss}, {{gradient, gradient + share * slopes}}),
      .bend = bend,
      .slope = program({}, {dot(gradient, direction), min(is_finite(gradient))}, {}),
      .move = program({number}, {},
                      assign_flat(weights, where(number, origin + number * direction, origin))),
      .turn = program({number}, {dot(gradient, downhill)}, turn),
      .reset_scales =
          program({}, {}, {{learned_scales, zeros_like(here)}, {norms, zeros_like(here)}}),
      .rescale = program({number}, {},
                         {{learned_scales, where(improves, balanced, learned_scales)},
                          {norms, keep(norm, !number)}}),
      .appraise = program(
          {}, {promise, all_bend, sum(keep(square(epsilon * here / scales), learned_scales))}, {}),
      .conjugate = conjugate,
      .newton = newton};
}

}  // namespace weft::detail
