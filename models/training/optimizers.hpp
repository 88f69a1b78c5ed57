#pragma once

#include <weft/models/training/schedule.hpp>

#include <string>
#include <vector>

namespace weft {

// `minimize(loss)` gives the updates of one step for every parameter that the loss depends on; a
// list of parameters freezes the others. `update` takes gradients that you have made or changed.
// A weight that no derivative reaches is left as it is.
//
// An optimiser's state is variables of the graph, such as "adam.rate". Optimisers with the same
// `name` share it, and must agree in their settings. Unnamed ones share it if they are of one kind,
// and have equal settings and the same weights.

/// w <- w - rate dL/dw.
struct Sgd {
  double rate = 0.01;
  Schedule schedule{};
  std::string name{};

  [[nodiscard]] Updates minimize(const Value& loss) const;
  [[nodiscard]] Updates minimize(const Value& loss, const std::vector<Value>& weights) const;
  [[nodiscard]] Updates update(const std::vector<Value>& weights,
                               const std::vector<Value>& gradients) const;
};

/// Polyak (1964):  v <- beta v + dL/dw,  w <- w - rate v.
struct Momentum {
  double rate = 0.01;
  double beta = 0.9;
  Schedule schedule{};
  std::string name{};

  [[nodiscard]] Updates minimize(const Value& loss) const;
  [[nodiscard]] Updates minimize(const Value& loss, const std::vector<Value>& weights) const;
  [[nodiscard]] Updates update(const std::vector<Value>& weights,
                               const std::vector<Value>& gradients) const;
};

/// Kingma and Ba (2015), with the decoupled weight decay of Loshchilov and Hutter (2019):
///
///     m <- beta1 m + (1 - beta1) g        v <- beta2 v + (1 - beta2) g^2
///     w <- (1 - rate decay) w - rate m' / (sqrt(v') + epsilon)
///
/// where m' = m / (1 - beta1^t) and v' = v / (1 - beta2^t) at step t.
struct Adam {
  double rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0;
  Schedule schedule{};
  std::string name{};

  [[nodiscard]] Updates minimize(const Value& loss) const;
  [[nodiscard]] Updates minimize(const Value& loss, const std::vector<Value>& weights) const;
  [[nodiscard]] Updates update(const std::vector<Value>& weights,
                               const std::vector<Value>& gradients) const;
};

/// The parameters that `value` depends on, in the order of their creation.
std::vector<Value> parameters_of(const Value& value);

/// Scales all gradients down together, if need be, to a joint Euclidean norm of `limit`.
std::vector<Value> clip_by_norm(std::vector<Value> gradients, double limit);

}  // namespace weft
