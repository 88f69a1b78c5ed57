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

Value of_length_one(const Value& x) {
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
    const Value product = flatten(
        hvp(space_.loss, space_.weights, unflatten(space_.scales * probe_, space_.weights)));
    const Value solution = vector("solution");
    const Value residual = vector("residual");
    const Value size = space_.scratch("size", {}, probe_.dtype());
    const Value target = where(number_, space_.scales * space_.gradient, probe_);
    const Value largest = max(abs(target));
    const Value first = target / where(largest, largest, 1);
    const Value lowest = vector("lowest");
    return {
        .probe = probe_,
        .bent = bent_,
        .bend = compile(space_.inputs, {},
                        {{bent_, bent_ + space_.share * (space_.scales * product)}}, as_a_function),
        .rescale = rescale(),
        .start_solving = fed({}, {{solution, zeros_like(solution)},
                                  {residual, first},
                                  {probe_, first},
                                  {size, largest}}),
        .solve_on = solve_on(solution, residual),
        .turn_to_solution = turn_along(size * solution),
        .lower = lower(lowest),
        .turn_aside = turn_aside(lowest),
        .newton = newton()};
  }

 private:
  [[nodiscard]] Value vector(const std::string& role) const {
    return space_.scratch(role, space_.gradient.shape(), space_.gradient.dtype());
  }

  [[nodiscard]] Program fed(const Inputs& outputs, const Updates& updates) const {
    return compile({number_}, outputs, updates, as_a_function);
  }

  [[nodiscard]] Updates start_downhill(const Value& line) const {
    return space_.start_line(where(dot(space_.gradient, line) > 0, -line, line));
  }

  [[nodiscard]] Program turn_along(const Value& scaled) const {
    const Value line = space_.scales * scaled;
    return compile({}, {-abs(dot(space_.gradient, line))}, start_downhill(line), as_a_function);
  }

  /// Where only rounding bends the loss, scales are huge. So no weight moves by more than its size,
  /// or 1.
  [[nodiscard]] Program turn_aside(const Value& scaled) const {
    const Value most = maximum(abs(flatten(space_.weights)), 1);
    return fed({}, start_downhill(clip(space_.scales * (number_ * scaled), -most, most)));
  }

  /// For random signs z, the size of an entry of A z estimates the norm of that row of A. Dividing
  /// the scales by its root brings the norms towards 1 (Bradley and Murray 2011).
  [[nodiscard]] Program rescale() const {
    const Value norms = vector("norms");
    const Value norm = maximum(norms, abs(bent_));
    const Value balanced = space_.scales / sqrt(norm);
    const Value improves = number_ && balanced > 0 && balanced < INFINITY;
    return fed({}, {{space_.learned_scales, where(improves, balanced, space_.learned_scales)},
                    {norms, keep(norm, !number_)}});
  }

  [[nodiscard]] Program solve_on(const Value& solution, const Value& residual) const {
    const Value curvature = dot(probe_, bent_);
    const Value length = keep(dot(residual, residual) / curvature, curvature > 0);
    const Value rest = residual - length * bent_;
    const Value next = rest + dot(rest, rest) / dot(residual, residual) * probe_;
    return compile({}, {curvature / dot(probe_, probe_)},
                   {{solution, solution + length * probe_},
                    {residual, rest},
                    {probe_, where(length, next, probe_)}},
                   as_a_function);
  }

  /// In the plane of the unit vectors x and `probe`, A is [[a, b], [b, c]]. Its lower eigenvector
  /// becomes x, and the part of A x that is across x the next probe.
  [[nodiscard]] Program lower(const Value& x) const {
    const Value bent_x = vector("bent_lowest");
    const Value a = dot(x, bent_x);
    const Value b = dot(probe_, bent_x);
    const Value c = dot(probe_, bent_);
    const Value least = (a + c) / 2 - sqrt(square((a - c) / 2) + square(b));
    const Value stay = keep(c - least + b, number_);
    const Value turn = where(number_, least - a - b, 1);
    const Value mix = stay * keep(x, number_) + turn * probe_;
    const Value length = sqrt(dot(mix, mix));
    const Value next = mix / length;
    const Value bent_next = (stay * keep(bent_x, number_) + turn * bent_) / length;
    const Value curvature = dot(next, bent_next);
    const Value holds = curvature < 0;
    return fed({curvature}, {{x, where(holds, next, x)},
                             {bent_x, where(holds, bent_next, bent_x)},
                             {probe_, of_length_one(bent_next - curvature * next)}});
  }

  [[nodiscard]] std::optional<Curvature::Newton> newton() const {
    const Index count = probe_.shape()[0];
    if (count > most_weights_for_newton) return std::nullopt;
    const Value hessian = space_.scratch("hessian", {count, count}, DType::f64);
    const Value sums = space_.scratch("sums", {2, count}, DType::f64);
    return {{hessian, sums, bend_in_double(sums), newton_turn(hessian, unstack(sums, 0)[1])}};
  }

  [[nodiscard]] Program bend_in_double(const Value& sums) const {
    std::vector<Value> weights = space_.weights;
    weights.push_back(space_.loss);
    weights = in_double(std::move(weights));
    const Value loss = weights.back();
    weights.pop_back();
    const Value product =
        flatten(hvp(loss, weights, unflatten(space_.scales * probe_, weights)), DType::f64);
    const Value both = stack({product, flatten(grad(loss, weights), DType::f64)}, 0);
    const Value factors = cast(space_.share, DType::f64) * cast(space_.scales, DType::f64);
    return compile(space_.inputs, {}, {{sums, sums + factors * both}}, as_a_function);
  }

  /// Following a very low curvature takes huge weights. So that is done only for a real gain, of 1%
  /// of the loss, and not where the curvature is so low that rounding the inputs could have made
  /// it.
  [[nodiscard]] Program newton_turn(const Value& hessian, const Value& gradient) const {
    const Index count = gradient.shape()[0];
    const auto step_damped_by = [&](double damping) {
      return solve(hessian + damping * identity_matrix(hessian.graph(), count, DType::f64),
                   gradient);
    };
    const double rounding = 4 * static_cast<double>(count);
    const Value careful = step_damped_by(rounding * space_.epsilon);
    const Value bold =
        step_damped_by(std::max(rounding * 0x1p-52, space_.epsilon * space_.epsilon));
    const Value gains = dot(gradient, bold - careful) / 2 > 0.01 * abs(cast_like(number_, bold));
    const Value is_real =
        dot(bold, matmul(hessian, bold)) > space_.epsilon * space_.epsilon * dot(bold, bold);
    const Value step = where(gains && is_real, bold, careful);
    const Value promise = dot(gradient, step);
    const Value line = space_.scales * cast_like(where(promise > 0, -step, step), probe_);
    return fed({-abs(promise)}, space_.start_line(line));
  }

  const SearchSpace& space_;
  Value probe_ = vector("probe");
  Value bent_ = vector("bent");
  Value number_ = probe_.graph().input("number", {});
};

}  // namespace

Curvature Curvature::of(const SearchSpace& space) { return CurvatureBuilder(space).build(); }

}  // namespace weft::detail
