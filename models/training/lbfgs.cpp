#include <weft/autodiff/grad.hpp>
#include <weft/models/training/exact_program.hpp>
#include <weft/models/training/flat.hpp>
#include <weft/models/training/lbfgs.hpp>
#include <weft/models/training/optimizers.hpp>
#include <weft/models/training/stopwatch.hpp>
#include <weft/ops/ops.hpp>

#include <cmath>

namespace weft {
namespace {

/// A step s, the change y in the gradient over it, and rho = 1 / s.y, which is 0 in an unused pair.
struct Pair {
  Value s;
  Value y;
  Value rho;
};

/// The two-loop recursion: the estimated inverse Hessian times `gradient`. The newest pair is
/// first, and `diagonal` is the estimate to start from, up to a factor.
Value times_inverse_hessian(const std::vector<Pair>& pairs, const Value& diagonal,
                            const Value& gradient) {
  Value q = gradient;
  std::vector<Value> alphas;
  for (const auto& [s, y, rho] : pairs) {
    alphas.push_back(rho * dot(s, q));
    q = q - alphas.back() * y;
  }
  // With nothing to go on, the step has length 1 at most.
  const Pair& newest = pairs.front();
  q = where(newest.rho, 1 / (newest.rho * dot(newest.y, diagonal * newest.y)),
            1 / maximum(sqrt(dot(q, diagonal * q)), 1)) *
      (diagonal * q);
  for (std::size_t i = pairs.size(); i-- > 0;) {
    const auto& [s, y, rho] = pairs[i];
    q = q + (alphas[i] - rho * dot(y, q)) * s;
  }
  return q;
}

Value diagonal_of(const std::vector<Value>& weights, const std::map<NodeId, Value>& scales) {
  Value one = weights[0].graph().constant(1);
  if (scales.empty()) return one;
  std::vector<Value> parts;
  for (const Value& weight : weights) {
    const auto scale = scales.find(weight.id());
    parts.push_back(
        broadcast_to(scale == scales.end() ? one : square(scale->second), weight.shape()));
  }
  return flatten(parts);
}

/// The loss, and its slope along the search direction.
struct Point {
  double loss;
  double slope;
};

/// Finds a step that lowers the loss enough and flattens its slope, and leaves `at` there. Returns
/// nothing if there is no lower point that arithmetic can find.
std::optional<Point> search_line(const std::function<Point(double)>& at, Point start) {
  double low = 0;
  double high = std::numeric_limits<double>::infinity();
  double step = 1;
  for (int trial = 0; trial < 30 && start.slope < 0; ++trial) {
    const Point point = at(step);
    const bool falls =
        point.loss <= start.loss + 1e-4 * step * start.slope && point.loss < start.loss;
    if (falls && point.slope >= 0.9 * start.slope) return point;
    (falls ? low : high) = step;
    if (!falls && low == 0 && start.loss + step * start.slope == start.loss) break;
    step = std::isinf(high) ? 4 * step : low + (high - low) / (low == 0 ? 4 : 2);
  }
  return low > 0 ? std::optional(at(low)) : std::nullopt;
}

}  // namespace

struct Lbfgs::Programs {
  /// Gives the loss and its slope, and stores the gradient.
  Program evaluate;
  /// Sets the weights to a given distance along the direction.
  Program move;
  /// Starts a new line at the current weights and gives its slope; fed 0, it first forgets all
  /// pairs.
  Program turn;
};

Lbfgs::Lbfgs(const std::vector<Value>& inputs, const Value& loss, const std::vector<Value>& weights,
             int memory, const std::map<NodeId, Value>& scales) {
  if (memory < 1 || memory > 1000) fail("lbfgs: the memory must be from 1 to 1000, not {}", memory);
  const std::vector<Value> trained = weights.empty() ? parameters_of(loss) : weights;
  if (trained.empty()) fail("lbfgs: {} depends on no parameter", loss.label());
  Graph graph = loss.graph();
  const Value here = flatten(trained);
  const std::string name = graph.unused_name("lbfgs");
  const auto state = [&](const std::string& role, const Shape& shape) {
    return graph.state(name + "." + role, Tensor::zeros(shape, graph.dtype()));
  };
  const Value origin = state("origin", here.shape());
  const Value origin_gradient = state("origin_gradient", here.shape());
  const Value gradient = state("gradient", here.shape());
  const Value direction = state("direction", here.shape());
  const Value distance = graph.input("distance", {});
  const Value remembers = graph.input("remembers", {});

  // A step without positive curvature would spoil the estimate, so its pair stays unused.
  const Value s = here - origin;
  const Value y = gradient - origin_gradient;
  Pair next{s, y, keep(1 / dot(s, y), remembers * (dot(s, y) > 1e-30))};
  std::vector<Pair> pairs;
  Updates turn{{origin, here}, {origin_gradient, gradient}};
  for (int i = 0; i < memory; ++i) {
    const Pair held{state(fmt::format("s{}", i), here.shape()),
                    state(fmt::format("y{}", i), here.shape()), state(fmt::format("rho{}", i), {})};
    turn += {{held.s, next.s}, {held.y, next.y}, {held.rho, next.rho}};
    pairs.push_back(std::exchange(next, {held.s, held.y, remembers * held.rho}));
  }
  const Value downhill = -times_inverse_hessian(pairs, diagonal_of(trained, scales), gradient);
  turn.push_back({direction, downhill});

  const Value slopes = flatten(grad(loss, trained));
  programs_ = std::make_shared<const Programs>(
      Programs{exact_program(inputs, {loss, dot(slopes, direction)}, {{gradient, slopes}}),
               compile({distance}, {}, assign_flat(trained, origin + distance * direction)),
               compile({remembers}, {dot(gradient, downhill)}, turn)});
}

Summary Lbfgs::fit(const std::vector<Tensor>& data, const LbfgsOptions& options) const {
  const Stopwatch stopwatch;
  const auto scalar = [&](double number) {
    return Tensor::full({}, number, programs_->move.computation().graph.dtype());
  };
  Runner evaluate = programs_->evaluate.bind(data);
  const auto measure = [&] {
    evaluate.run();
    return Point{evaluate.outputs()[0].item(), evaluate.outputs()[1].item()};
  };
  const auto at = [&](double distance) {
    programs_->move({scalar(distance)});
    return measure();
  };
  const auto turn = [&](bool remembers) {
    return programs_->turn({scalar(remembers ? 1 : 0)})[0].item();
  };

  Summary summary = options.resume;
  if (summary.stop == Stop::settled && options.tolerance > 0) return summary;
  double loss = measure().loss;
  require_finite(loss, summary.epochs() + 1);
  bool stuck = false;
  for (summary.stop = Stop::limit;
       summary.stop == Stop::limit && summary.epochs() < options.iterations;) {
    if (is_raised(options.interrupt)) {
      summary.stop = Stop::interrupted;
      break;
    }
    const bool remembers = !summary.history.empty();
    std::optional<Point> found = stuck ? std::nullopt : search_line(at, {loss, turn(remembers)});
    if (!found && !stuck) {
      at(0);
      found = search_line(at, {loss, turn(false)});
      stuck = !found;
      if (stuck) at(0);
    }
    loss = found ? found->loss : loss;
    summary.history.push_back(loss);
    if (options.on_epoch) options.on_epoch({summary.epochs(), options.iterations, loss});
    if ((stuck && options.tolerance > 0) || has_settled(summary.history, options.tolerance))
      summary.stop = Stop::settled;
  }
  summary.seconds = stopwatch.seconds();
  return summary;
}

}  // namespace weft
