#include <weft/autodiff/grad.hpp>
#include <weft/autodiff/jacobian.hpp>
#include <weft/models/mixture/ascent.hpp>
#include <weft/models/training/flat.hpp>
#include <weft/models/training/line_search.hpp>
#include <weft/models/training/objective.hpp>
#include <weft/ops/ops.hpp>

namespace weft::detail {
namespace {

Program step_program(const Inputs& inputs, const Inputs& outputs, const Updates& updates) {
  return compile(inputs, outputs, updates, as_a_function);
}

/// Where a step starts, and which way it goes.
struct Line {
  explicit Line(std::vector<Value> trained)
      : weights(std::move(trained)),
        graph(weights.at(0).graph()),
        name(graph.unused_name("ascent")),
        here(flatten(weights)),
        origin(vector("origin")),
        direction(vector("direction")) {}

  Value vector(const std::string& role) {
    return graph.state(name + "." + role, Tensor::zeros(here.shape(), here.dtype()),
                       VariableRole::scratch);
  }
  Program move() {
    const Value share = graph.input("share", {}, DType::f64);
    return step_program(
        {share}, {},
        assign_flat(weights, where(share, origin + cast_like(share, origin) * direction, origin)));
  }

  std::vector<Value> weights;
  Graph graph;
  std::string name;
  Value here;
  Value origin;
  Value direction;
};

}  // namespace

Ascent::Ascent(Program start, std::optional<Program> refine, Program move, Program measure,
               int iterations)
    : start_(std::move(start)),
      refine_(std::move(refine)),
      move_(std::move(move)),
      measure_(std::move(measure)),
      iterations_(iterations) {}

Ascent Ascent::by_newton(const std::vector<Value>& inputs, const Value& objective,
                         const std::vector<Value>& weights, int iterations) {
  Line line(weights);
  const Value gradient = flatten(grad(objective, weights));
  const Value first = line.vector("gradient");
  const Value residual = line.vector("residual");
  const Value search = line.vector("search");
  const Updates start{{line.origin, line.here},
                      {line.direction, zeros_like(first)},
                      {first, gradient},
                      {residual, gradient},
                      {search, gradient}};

  // One iteration on -H direction = gradient (Hestenes and Stiefel 1952).
  const Value hessian_product = -flatten(hvp(objective, weights, unflatten(search, weights)));
  const Value curvature = dot(search, hessian_product);
  const Value size = dot(residual, residual);
  const Value concave = curvature > 0;
  const Value length = keep(size / curvature, concave);
  const Value next = residual - length * hessian_product;
  // If the very first direction is not concave, it is followed for a length of 1.
  const Value fallback =
      keep(1 / sqrt(size), (size > 0) * equal(dot(line.direction, line.direction), 0));
  const Updates refine{{line.direction, line.direction + where(concave, length, fallback) * search},
                       {residual, next},
                       {search, next + keep(dot(next, next) / size, concave) * search}};
  const Value goes_on = concave * (dot(next, next) > 0.01 * dot(first, first));
  return {step_program(inputs, {objective}, start), step_program(inputs, {goes_on}, refine),
          line.move(), step_program(inputs, {objective}, {}), iterations};
}

Ascent Ascent::by_gradient(const std::vector<Value>& inputs, const Value& objective,
                           const std::vector<Value>& weights, const std::vector<Value>& rates) {
  Line line(weights);
  std::vector<Value> steps = grad(objective, weights);
  for (std::size_t i = 0; i < steps.size(); ++i)
    steps[i] = cast_like(rates.at(i), steps[i]) * steps[i];
  return {step_program(inputs, {objective},
                       {{line.origin, line.here}, {line.direction, flatten(steps)}}),
          std::nullopt, line.move(), step_program(inputs, {objective}, {}), 0};
}

std::function<void()> Ascent::bind(const std::vector<Tensor>& feeds) const {
  struct Runners {
    Tensor share;
    Runner start;
    std::optional<Runner> refine;
    Runner move;
    Runner measure;
  };
  const Tensor share = Tensor::zeros({}, DType::f64);
  const auto runners = std::make_shared<Runners>(Runners{
      share, start_.bind(feeds), refine_ ? std::optional(refine_->bind(feeds)) : std::nullopt,
      move_.bind({share}), measure_.bind(feeds)});
  const LineSearch search{.survives_errors = !measure_.ranks()};
  return [runners, search, iterations = iterations_] {
    const auto result_of = [](Runner& runner) {
      runner.run();
      return runner.outputs()[0].item();
    };
    const LinePoint start{0, -result_of(runners->start)};
    for (int iteration = 0; iteration < iterations; ++iteration) {
      const bool goes_on = result_of(*runners->refine) != 0;
      if (!goes_on) break;
    }
    const auto evaluate_at = [&](double distance) {
      runners->share.elements<double>()[0] = distance;
      runners->move.run();
      return distance == 0 ? start : LinePoint{distance, -result_of(runners->measure)};
    };
    search(evaluate_at, start);
  };
}

}  // namespace weft::detail
