#include <weft/autodiff/grad.hpp>
#include <weft/autodiff/jacobian.hpp>
#include <weft/graph/transform.hpp>
#include <weft/models/training/curvature.hpp>
#include <weft/models/training/flat.hpp>
#include <weft/models/training/objective.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/support.hpp>

#include <algorithm>
#include <unordered_map>

namespace weft::detail {
namespace {

constexpr Index most_weights_for_newton = 64;

Value normalized(const Value& x) {
  const Value length = sqrt(dot(x, x));
  return x / where(length, length, 1);
}

/// The same values computed in f64, from casts of their leaves. A user's op may know only f32, so
/// with one among them they stay as they are.
std::vector<Value> in_double(std::vector<Value> values) {
  Graph graph = values[0].graph();
  const std::vector<Value> nodes = ancestors(graph, values);
  const auto is_foreign = [](const Value& value) {
    return value.node().op && dynamic_cast<const BuiltinOp*>(value.node().op.get()) == nullptr;
  };
  if (std::ranges::any_of(nodes, is_foreign)) return values;
  std::unordered_map<NodeId, Value> images;
  for (const Value& old : nodes) {
    Node node = old.node();
    node.origin = -1;
    if (is_float(node.type.dtype)) node.type.dtype = DType::f64;
    Inputs inputs;
    for (const NodeId input : node.inputs) inputs.push_back(images.at(input));
    if (node.op) {
      images[old.id()] = graph.append(std::move(node), inputs);
    } else if (node.literal) {
      images[old.id()] = graph.constant(*node.literal, node.type.dtype);
    } else {
      images[old.id()] = old.dtype() == DType::f32 ? cast(old, DType::f64) : old;
    }
  }
  for (Value& value : values) value = images.at(value.id());
  return values;
}

/// The programs, each with variables of its own for what it remembers.
class CurvatureBuilder {
 public:
  explicit CurvatureBuilder(const SearchSpace& space) : space_(space) {}

  Curvature build() {
    const Value batch_product = flatten(
        hvp(space_.loss, space_.weights, unflatten(space_.scales * direction_, space_.weights)));
    const Value solution = vector("solution");
    const Value residual = vector("residual");
    const Value size = space_.scratch("size", {}, direction_.dtype());
    const Value target = where(argument_, space_.scales * space_.gradient, direction_);
    const Value largest = max(abs(target));
    const Value first = target / where(largest, largest, 1);
    const Value lowest = vector("lowest");
    return {.direction = direction_,
            .product = product_,
            .accumulate_hvp =
                compile(space_.inputs, {},
                        {{product_, product_ + space_.share * (space_.scales * batch_product)}},
                        as_a_function),
            .equilibrate = equilibrate(),
            .start_conjugate_gradients = with_argument({}, {{solution, zeros_like(solution)},
                                                            {residual, first},
                                                            {direction_, first},
                                                            {size, largest}}),
            .conjugate_gradient_step = conjugate_gradient_step(solution, residual),
            .start_truncated_newton_line = start_line_along(size * solution),
            .rayleigh_ritz_step = rayleigh_ritz_step(lowest),
            .start_negative_curvature_line = start_negative_curvature_line(lowest),
            .newton = newton()};
  }

 private:
  [[nodiscard]] Value vector(const std::string& role) const {
    return space_.scratch(role, space_.gradient.shape(), space_.gradient.dtype());
  }

  [[nodiscard]] Program with_argument(const Inputs& outputs, const Updates& updates) const {
    return compile({argument_}, outputs, updates, as_a_function);
  }

  [[nodiscard]] Updates start_downhill(const Value& line) const {
    return space_.start_line(where(dot(space_.gradient, line) > 0, -line, line));
  }

  [[nodiscard]] Program start_line_along(const Value& scaled) const {
    const Value line = space_.scales * scaled;
    return compile({}, {-abs(dot(space_.gradient, line))}, start_downhill(line), as_a_function);
  }

  /// Where the only curvature is rounding, scales are huge. So no weight moves by more than its
  /// size, or 1.
  [[nodiscard]] Program start_negative_curvature_line(const Value& scaled) const {
    const Value most = maximum(abs(flatten(space_.weights)), 1);
    return with_argument({},
                         start_downhill(clip(space_.scales * (argument_ * scaled), -most, most)));
  }

  /// For random signs z, the size of an entry of A z estimates the norm of that row of A. Dividing
  /// the scales by its root brings the norms towards 1 (Bradley and Murray 2011).
  [[nodiscard]] Program equilibrate() const {
    const Value norms = vector("norms");
    const Value norm = maximum(norms, abs(product_));
    const Value balanced = space_.scales / sqrt(norm);
    const Value improves = argument_ && balanced > 0 && balanced < INFINITY;
    return with_argument({},
                         {{space_.learned_scales, where(improves, balanced, space_.learned_scales)},
                          {norms, keep(norm, !argument_)}});
  }

  [[nodiscard]] Program conjugate_gradient_step(const Value& solution,
                                                const Value& residual) const {
    const Value curvature = dot(direction_, product_);
    const Value length = keep(dot(residual, residual) / curvature, curvature > 0);
    const Value next_residual = residual - length * product_;
    const Value next =
        next_residual + dot(next_residual, next_residual) / dot(residual, residual) * direction_;
    return compile({}, {curvature / dot(direction_, direction_)},
                   {{solution, solution + length * direction_},
                    {residual, next_residual},
                    {direction_, where(length, next, direction_)}},
                   as_a_function);
  }

  /// In the plane of the unit vectors x and `direction`, A is [[a, b], [b, c]]. Its lower
  /// eigenvector becomes x, and the residual A x - (x.A x) x the next direction.
  [[nodiscard]] Program rayleigh_ritz_step(const Value& x) const {
    const Value x_product = vector("lowest_product");
    const Value a = dot(x, x_product);
    const Value b = dot(direction_, x_product);
    const Value c = dot(direction_, product_);
    const Value eigenvalue = (a + c) / 2 - sqrt(square((a - c) / 2) + square(b));
    const Value of_x = keep(c - eigenvalue + b, argument_);
    const Value of_direction = where(argument_, eigenvalue - a - b, 1);
    const Value mix = of_x * keep(x, argument_) + of_direction * direction_;
    const Value length = sqrt(dot(mix, mix));
    const Value next = mix / length;
    const Value next_product =
        (of_x * keep(x_product, argument_) + of_direction * product_) / length;
    const Value curvature = dot(next, next_product);
    const Value is_negative = curvature < 0;
    return with_argument({curvature}, {{x, where(is_negative, next, x)},
                                       {x_product, where(is_negative, next_product, x_product)},
                                       {direction_, normalized(next_product - curvature * next)}});
  }

  [[nodiscard]] std::optional<Curvature::Newton> newton() const {
    const Index count = direction_.shape()[0];
    if (count > most_weights_for_newton) return std::nullopt;
    const Value hessian = space_.scratch("hessian", {count, count}, DType::f64);
    const Value sums = space_.scratch("sums", {2, count}, DType::f64);
    return {{hessian, sums, accumulate_hvp_in_double(sums),
             start_newton_line(hessian, unstack(sums, 0)[1])}};
  }

  [[nodiscard]] Program accumulate_hvp_in_double(const Value& sums) const {
    std::vector<Value> weights = space_.weights;
    weights.push_back(space_.loss);
    weights = in_double(std::move(weights));
    const Value loss = weights.back();
    weights.pop_back();
    const Value batch_product =
        flatten(hvp(loss, weights, unflatten(space_.scales * direction_, weights)), DType::f64);
    const Value both = stack({batch_product, flatten(grad(loss, weights), DType::f64)}, 0);
    const Value factors = cast(space_.share, DType::f64) * cast(space_.scales, DType::f64);
    return compile(space_.inputs, {}, {{sums, sums + factors * both}}, as_a_function);
  }

  /// Following a very low curvature takes huge weights. So that is done only for a real gain, of 1%
  /// of the loss, and not where the curvature is so low that rounding the inputs could have made
  /// it.
  [[nodiscard]] Program start_newton_line(const Value& hessian, const Value& gradient) const {
    const Index count = gradient.shape()[0];
    const auto step_damped_by = [&](double damping) {
      return solve(hessian + damping * identity_matrix(hessian.graph(), count, DType::f64),
                   gradient);
    };
    const double rounding = 4 * static_cast<double>(count);
    const Value damped = step_damped_by(rounding * space_.epsilon);
    const Value barely_damped =
        step_damped_by(std::max(rounding * 0x1p-52, space_.epsilon * space_.epsilon));
    const Value gains =
        dot(gradient, barely_damped - damped) / 2 > 0.01 * abs(cast_like(argument_, barely_damped));
    const Value is_real = dot(barely_damped, matmul(hessian, barely_damped)) >
                          space_.epsilon * space_.epsilon * dot(barely_damped, barely_damped);
    const Value step = where(gains && is_real, barely_damped, damped);
    const Value squared_decrement = dot(gradient, step);
    const Value line =
        space_.scales * cast_like(where(squared_decrement > 0, -step, step), direction_);
    return with_argument({-abs(squared_decrement)}, space_.start_line(line));
  }

  const SearchSpace& space_;
  Value direction_ = vector("hessian_direction");
  Value product_ = vector("hessian_product");
  /// The one number that some programs are fed.
  Value argument_ = direction_.graph().input("argument", {});
};

}  // namespace

Curvature Curvature::of(const SearchSpace& space) { return CurvatureBuilder(space).build(); }

}  // namespace weft::detail
