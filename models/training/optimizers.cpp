#include <weft/autodiff/grad.hpp>
#include <weft/autodiff/no_gradient.hpp>
#include <weft/graph/transform.hpp>
#include <weft/models/training/optimizer_state.hpp>
#include <weft/models/training/optimizers.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/sparse_rows.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

using detail::OptimizerState;

/// The weights that a derivative reaches, each with its gradient. Others, such as those behind
/// `stop_gradient`, do not even decay.
struct Trainable {
  Trainable(std::string_view kind, const std::vector<Value>& all,
            const std::vector<Value>& all_gradients) {
    if (all.empty()) fail("{}: there are no parameters to train", kind);
    if (all.size() != all_gradients.size()) {
      fail("{}: there are {} parameters but {} gradients", kind, all.size(), all_gradients.size());
    }
    const std::vector<bool> unreached = are_no_gradients(all_gradients);
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!all[i].node().is_variable()) fail("{}: {} is not a variable", kind, all[i]);
      if (all[i].type() != all_gradients[i].type()) {
        fail("{}: {} is {}, but its gradient is {}", kind, all[i].label(), all[i].type(),
             all_gradients[i].type());
      }
      if (unreached[i]) continue;
      weights.push_back(all[i]);
      gradients.push_back(all_gradients[i]);
    }
  }

  std::vector<Value> weights;
  std::vector<Value> gradients;
};

/// Checks a setting, and gives it as text.
std::string setting(std::string_view kind, std::string_view name, double value,
                    double limit = INFINITY) {
  if (!(value >= 0 && value < limit)) {
    fail("{}: {} cannot be {}; it must be {}", kind, name, value,
         limit == 1 ? "from 0 up to 1" : "finite and not negative");
  }
  return fmt::format("{} {}", name, value);
}

template <class Optimizer>
OptimizerRecord record_of(const char* kind, const Optimizer& optimizer,
                          std::initializer_list<std::string> others) {
  OptimizerRecord record{.name = optimizer.name,
                         .kind = kind,
                         .settings = setting(kind, "rate", optimizer.rate),
                         .rate = optimizer.rate};
  for (const std::string& other : others) record.settings += ", " + other;
  return record;
}

template <class Optimizer>
Updates descend(const Optimizer& optimizer, const Value& loss, const std::vector<Value>& weights) {
  if (loss.shape() != Shape{})
    fail("minimize: the loss {} is not a scalar; take its mean or sum", loss);
  Updates updates = weights.empty() ? Updates() : optimizer.update(weights, grad(loss, weights));
  if (updates.empty()) fail("minimize: {} has no gradient by any parameter", loss.label());
  return updates;
}

/// If `lazy`, the updates of one weight take effect only in the rows that its gradient lists.
Updates in_rows_of(const Value& gradient, bool lazy, Updates updates) {
  const Value rows = lazy ? looked_up_rows(gradient) : Value();
  for (auto& [variable, next] : updates) next = rows.empty() ? next : where(rows, next, variable);
  return updates;
}

/// The square roots of the least and the greatest number of a float type, with a little to spare.
std::pair<double, double> range_of_roots(DType dtype) {
  return dtype == DType::f32 ? std::pair(0x1p-63, 0x1p63) : std::pair(0x1p-511, 0x1p511);
}

}  // namespace

Updates Sgd::update(const std::vector<Value>& weights, const std::vector<Value>& gradients,
                    std::source_location place) const {
  const CallSite site(place);
  const OptimizerRecord record = record_of("sgd", *this, {});
  const Trainable trained("sgd", weights, gradients);
  if (trained.weights.empty()) return {};
  const Value eta = OptimizerState(record, trained.weights, schedule).rate();
  Updates updates;
  for (std::size_t i = 0; i < trained.weights.size(); ++i) {
    const Value& w = trained.weights[i];
    updates.push_back({w, w - cast_like(eta, w) * trained.gradients[i]});
  }
  return updates;
}

Updates Momentum::update(const std::vector<Value>& weights, const std::vector<Value>& gradients,
                         std::source_location place) const {
  const CallSite site(place);
  const OptimizerRecord record =
      record_of("momentum", *this, {setting("momentum", "beta", beta, 1) + (lazy ? ", lazy" : "")});
  const Trainable trained("momentum", weights, gradients);
  if (trained.weights.empty()) return {};
  OptimizerState state(record, trained.weights, schedule);
  const Value eta = state.rate();
  Updates updates;
  for (std::size_t i = 0; i < trained.weights.size(); ++i) {
    const Value& w = trained.weights[i];
    const Value v = state.beside(w, "velocity");
    const Value next = beta * v + trained.gradients[i];
    updates +=
        in_rows_of(trained.gradients[i], lazy, {{v, next}, {w, w - cast_like(eta, w) * next}});
  }
  return updates;
}

Updates Adam::update(const std::vector<Value>& weights, const std::vector<Value>& gradients,
                     std::source_location place) const {
  const CallSite site(place);
  const OptimizerRecord record =
      record_of("adam", *this,
                {setting("adam", "beta1", beta1, 1), setting("adam", "beta2", beta2, 1),
                 setting("adam", "epsilon", epsilon),
                 setting("adam", "weight_decay", weight_decay) + (lazy ? ", lazy" : "")});
  const Trainable trained("adam", weights, gradients);
  if (trained.weights.empty()) return {};
  OptimizerState state(record, trained.weights, schedule);
  const Value eta = cast(state.rate(), DType::f64);
  Updates updates;
  for (std::size_t i = 0; i < trained.weights.size(); ++i) {
    const Value& w = trained.weights[i];
    // Under one name, a weight may join late or sit out some steps, so it counts its own.
    const Value count = name.empty()
                            ? state.step()
                            : state.variable("count." + w.label(), Tensor::zeros({}, DType::f64));
    const Value t = count + 1;
    // "NAME.step" advances only if it is read, and is never behind.
    if (!name.empty()) updates.push_back({count, minimum(t, state.step() + 1)});
    // Both corrections are moved onto scalars.
    const Value root = sqrt(1 - pow(beta2, t));
    const Value step_size = eta * root / (1 - pow(beta1, t));
    // A square that overflowed would stay in v for ever, and one that underflowed would leave m to
    // be divided by epsilon alone. So g is bounded above, and epsilon below.
    const auto [least, most] = range_of_roots(w.dtype());
    const Value& g = trained.gradients[i];
    const Value corrected_epsilon = std::max(epsilon, least / (1 - beta2)) * root;
    const Value m = state.beside(w, "mean");
    const Value v = state.beside(w, "square");
    const Value next_m = beta1 * m + (1 - beta1) * clip(g, -most, most);
    const Value next_v = beta2 * v + (1 - beta2) * minimum(most * most, square(g));
    Value move =
        cast_like(step_size, w) * (next_m / (sqrt(next_v) + cast_like(corrected_epsilon, w)));
    // As a factor, 1 - eta decay would round to 1.
    if (weight_decay > 0) move = cast_like(eta * weight_decay, w) * w + move;
    updates += in_rows_of(g, lazy, {{m, next_m}, {v, next_v}, {w, w - move}});
  }
  return updates;
}

Updates Sgd::minimize(const Traced& loss) const {
  const CallSite site(loss.place);
  return minimize(loss, parameters_of(loss));
}
Updates Momentum::minimize(const Traced& loss) const {
  const CallSite site(loss.place);
  return minimize(loss, parameters_of(loss));
}
Updates Adam::minimize(const Traced& loss) const {
  const CallSite site(loss.place);
  return minimize(loss, parameters_of(loss));
}

Updates Sgd::minimize(const Traced& loss, const std::vector<Value>& weights) const {
  const CallSite site(loss.place);
  return descend(*this, loss, weights);
}
Updates Momentum::minimize(const Traced& loss, const std::vector<Value>& weights) const {
  const CallSite site(loss.place);
  return descend(*this, loss, weights);
}
Updates Adam::minimize(const Traced& loss, const std::vector<Value>& weights) const {
  const CallSite site(loss.place);
  return descend(*this, loss, weights);
}

std::vector<Value> parameters_of(const Value& value) {
  std::vector<Value> found = ancestors(value.graph(), {value});
  std::erase_if(found, [](const Value& node) { return node.node().kind != Node::Kind::parameter; });
  return found;
}

std::vector<Value> clip_by_norm(std::vector<Value> gradients, double limit,
                                std::source_location place) {
  const CallSite site(place);
  if (!(limit > 0)) fail("clip_by_norm: the limit must be positive, not {}", limit);
  if (gradients.empty()) return gradients;
  // Squares are taken in units of the largest element, where they neither overflow nor vanish.
  Value largest = gradients[0].graph().constant(0, DType::f64);
  for (const Value& gradient : gradients)
    largest = maximum(largest, cast(max(abs(gradient)), DType::f64));
  const Value unit = stop_gradient(where(largest, largest, 1));
  Value squares = zeros_like(unit);
  for (const Value& gradient : gradients)
    squares = squares + cast(sum(square(gradient / cast_like(unit, gradient))), DType::f64);
  const Value norm_in_units = sqrt(squares);
  const Value fits = unit * norm_in_units <= limit;
  for (Value& gradient : gradients) {
    gradient = cast_like(where(fits, 1, limit / norm_in_units), gradient) *
               (gradient / cast_like(where(fits, 1, unit), gradient));
  }
  return gradients;
}

}  // namespace weft
