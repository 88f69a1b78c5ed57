#include <weft/autodiff/grad.hpp>
#include <weft/graph/transform.hpp>
#include <weft/models/training/optimizers.hpp>
#include <weft/ops/ops.hpp>

#include <cmath>

namespace weft {
namespace {

/// The variables of one use of an optimiser.
class State {
 public:
  State(const std::string& kind, const std::vector<Value>& weights,
        const std::vector<Value>& gradients)
      : graph_(graph_of(kind, weights, gradients)), name_(graph_.unused_name(kind)) {}

  /// The rate of the current step.
  Value rate(double initial, const Schedule& schedule) {
    if (!(initial >= 0) || std::isinf(initial)) fail("{}: the rate cannot be {}", name_, initial);
    const Value base = graph_.state(name_ + ".rate", Tensor::full({}, initial, graph_.dtype()));
    return schedule ? base * cast_like(schedule(step()), base) : base;
  }

  Value step() {
    if (!step_) step_ = step_counter(graph_, name_ + ".step");
    return step_;
  }

  Value zeros_like(const Value& weight, std::string_view role) {
    return graph_.state(fmt::format("{}.{}.{}", name_, role, weight.label()),
                        Tensor::zeros(weight.shape(), weight.dtype()));
  }

  void require_fraction(std::string_view setting, double value) const {
    if (!(value >= 0 && value < 1))
      fail("{}: {} must be from 0 up to 1, not {}", name_, setting, value);
  }

 private:
  static Graph graph_of(const std::string& kind, const std::vector<Value>& weights,
                        const std::vector<Value>& gradients) {
    if (weights.empty()) fail("{}: there are no parameters to train", kind);
    if (weights.size() != gradients.size()) {
      fail("{}: there are {} parameters but {} gradients", kind, weights.size(), gradients.size());
    }
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if (!weights[i].node().is_variable()) fail("{}: {} is not a variable", kind, weights[i]);
      if (weights[i].type() == gradients[i].type()) continue;
      fail("{}: {} is {}, but its gradient is {}", kind, weights[i].label(), weights[i].type(),
           gradients[i].type());
    }
    return weights[0].graph();
  }

  Graph graph_;
  std::string name_;
  Value step_;
};

/// Parameters that no derivative reaches, such as those behind `stop_gradient`, do not even decay.
template <class Optimizer>
Updates descend(const Optimizer& optimizer, const Value& loss, std::vector<Value> weights) {
  if (loss.shape() != Shape{})
    fail("minimize: the loss {} is not a scalar; take its mean or sum", loss);
  std::vector<Value> gradients = vjp(loss, weights, ones_like(loss));
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (!gradients[i]) weights[i] = {};
  }
  std::erase(weights, Value());
  std::erase(gradients, Value());
  if (weights.empty()) fail("minimize: {} has no gradient by any parameter", loss.label());
  return optimizer.update(weights, gradients);
}

}  // namespace

Updates Sgd::update(const std::vector<Value>& weights, const std::vector<Value>& gradients) const {
  const Value eta = State("sgd", weights, gradients).rate(rate, schedule);
  Updates updates;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const Value& w = weights[i];
    updates.push_back({w, w - cast_like(eta, w) * gradients[i]});
  }
  return updates;
}

Updates Momentum::update(const std::vector<Value>& weights,
                         const std::vector<Value>& gradients) const {
  State state("momentum", weights, gradients);
  state.require_fraction("beta", beta);
  const Value eta = state.rate(rate, schedule);
  Updates updates;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const Value& w = weights[i];
    const Value v = state.zeros_like(w, "velocity");
    const Value next = beta * v + gradients[i];
    updates += {{v, next}, {w, w - cast_like(eta, w) * next}};
  }
  return updates;
}

Updates Adam::update(const std::vector<Value>& weights, const std::vector<Value>& gradients) const {
  State state("adam", weights, gradients);
  state.require_fraction("beta1", beta1);
  state.require_fraction("beta2", beta2);
  const Value eta = cast(state.rate(rate, schedule), DType::f64);
  // Both corrections are moved onto scalars.
  const Value t = state.step() + 1;
  const Value root = sqrt(1 - pow(beta2, t));
  const Value stride = eta * root / (1 - pow(beta1, t));
  Updates updates;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const Value& w = weights[i];
    const Value& g = gradients[i];
    const Value m = state.zeros_like(w, "mean");
    const Value v = state.zeros_like(w, "square");
    const Value next_m = beta1 * m + (1 - beta1) * g;
    const Value next_v = beta2 * v + (1 - beta2) * square(g);
    const Value decayed = weight_decay == 0 ? w : cast_like(1 - eta * weight_decay, w) * w;
    const Value move =
        cast_like(stride, w) * (next_m / (sqrt(next_v) + cast_like(epsilon * root, w)));
    updates += {{m, next_m}, {v, next_v}, {w, decayed - move}};
  }
  return updates;
}

Updates Sgd::minimize(const Value& loss) const { return minimize(loss, parameters_of(loss)); }
Updates Momentum::minimize(const Value& loss) const { return minimize(loss, parameters_of(loss)); }
Updates Adam::minimize(const Value& loss) const { return minimize(loss, parameters_of(loss)); }

Updates Sgd::minimize(const Value& loss, const std::vector<Value>& weights) const {
  return descend(*this, loss, weights);
}
Updates Momentum::minimize(const Value& loss, const std::vector<Value>& weights) const {
  return descend(*this, loss, weights);
}
Updates Adam::minimize(const Value& loss, const std::vector<Value>& weights) const {
  return descend(*this, loss, weights);
}

std::vector<Value> parameters_of(const Value& value) {
  std::vector<Value> found = ancestors(value.graph(), {value});
  std::erase_if(found, [](const Value& node) { return node.node().kind != Node::Kind::parameter; });
  return found;
}

std::vector<Value> clip_by_norm(std::vector<Value> gradients, double limit) {
  if (!(limit > 0)) fail("clip_by_norm: the limit must be positive, not {}", limit);
  Value squares;
  for (const Value& gradient : gradients) {
    const Value own = cast(sum(square(gradient)), DType::f64);
    squares = squares ? squares + own : own;
  }
  for (Value& gradient : gradients)
    gradient = cast_like(minimum(limit / sqrt(squares), 1), gradient) * gradient;
  return gradients;
}

}  // namespace weft
