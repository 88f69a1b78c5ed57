#pragma once

#include <weft/models/training/schedule.hpp>

#include <string>
#include <vector>

namespace weft {

/// w <- w - rate dL/dw.
struct Sgd {
  double rate = 0.01;   ///< The length of a step, as a factor on the gradient.
  Schedule schedule{};  ///< A factor on the rate at each step, if any.
  /// Optimisers of one name share their state. Unnamed ones share it if they are of one kind, and
  /// have equal settings and the same weights.
  std::string name{};

  /// The updates of one step, for every parameter that the scalar `loss` depends on. A weight that
  /// no derivative reaches is left as it is.
  [[nodiscard]] Updates minimize(const Traced& loss) const;
  /// The same for `weights` alone, which freezes the others.
  [[nodiscard]] Updates minimize(const Traced& loss, const std::vector<Value>& weights) const;
  /// The same from gradients that you have made or changed.
  [[nodiscard]] Updates update(const std::vector<Value>& weights,
                               const std::vector<Value>& gradients,
                               std::source_location place = WEFT_HERE) const;
};

/// Polyak (1964):  v <- beta v + dL/dw,  w <- w - rate v.
struct Momentum {
  double rate = 0.01;   ///< A factor on the velocity.
  double beta = 0.9;    ///< The share of the velocity that is kept.
  Schedule schedule{};  ///< A factor on the rate at each step, if any.
  std::string name{};   ///< As Sgd::name.
  /// Whether a table that is only looked up in, as an embedding is, changes only in the rows that a
  /// step has looked up. The others keep their weights and their state, and cost no time.
  bool lazy = false;

  /// The updates of one step, for every parameter that the scalar `loss` depends on.
  [[nodiscard]] Updates minimize(const Traced& loss) const;
  /// The same for `weights` alone, which freezes the others.
  [[nodiscard]] Updates minimize(const Traced& loss, const std::vector<Value>& weights) const;
  /// The same from gradients that you have made or changed.
  [[nodiscard]] Updates update(const std::vector<Value>& weights,
                               const std::vector<Value>& gradients,
                               std::source_location place = WEFT_HERE) const;
};

/// Kingma and Ba (2015), with the decoupled weight decay of Loshchilov and Hutter (2019):
///
///     m <- beta1 m + (1 - beta1) g        v <- beta2 v + (1 - beta2) g^2
///     w <- (1 - rate decay) w - rate m' / (sqrt(v') + epsilon)
///
/// where m' = m / (1 - beta1^t) and v' = v / (1 - beta2^t) at step t.
struct Adam {
  double rate = 1e-3;       ///< About the most that a weight moves in a step.
  double beta1 = 0.9;       ///< The memory of the gradient's mean.
  double beta2 = 0.999;     ///< The memory of its mean square.
  double epsilon = 1e-8;    ///< Keeps the divisor from 0.
  double weight_decay = 0;  ///< The decay in the equation.
  Schedule schedule{};      ///< A factor on the rate at each step, if any.
  std::string name{};       ///< As Sgd::name.
  bool lazy = false;        ///< As Momentum::lazy. The step t is the same for all rows.

  /// The updates of one step, for every parameter that the scalar `loss` depends on.
  [[nodiscard]] Updates minimize(const Traced& loss) const;
  /// The same for `weights` alone, which freezes the others.
  [[nodiscard]] Updates minimize(const Traced& loss, const std::vector<Value>& weights) const;
  /// The same from gradients that you have made or changed.
  [[nodiscard]] Updates update(const std::vector<Value>& weights,
                               const std::vector<Value>& gradients,
                               std::source_location place = WEFT_HERE) const;
};

/// The parameters that `value` depends on, in the order of their creation.
std::vector<Value> parameters_of(const Value& value);

/// Scales all gradients down together, if need be, to a joint Euclidean norm of `limit`.
std::vector<Value> clip_by_norm(std::vector<Value> gradients, double limit,
                                std::source_location place = WEFT_HERE);

}  // namespace weft
