#pragma once

#include <weft/models/interface/learner.hpp>

namespace weft {

/// How a network's loss is minimised.
enum class Optimizer : std::uint8_t {
  sgd,       ///< Sgd on minibatches.
  momentum,  ///< Momentum on minibatches.
  adam,      ///< Adam on minibatches.
  lbfgs,     ///< Lbfgs on all rows.
};
/// How the learning rate changes.
enum class RateSchedule : std::uint8_t {
  constant,  ///< It stays.
  cosine,    ///< It falls to 0 along half a cosine.
};

/// How a network's loss is minimised. What is left empty is chosen to suit the optimiser and the
/// data.
struct DescentOptions {
  Optimizer optimizer = Optimizer::adam;  ///< Adam, unless the learner has another default.
  /// Exactly this many are run. By default a trial on part of the rows chooses how many.
  std::optional<Index> epochs{};
  /// 64 rows by default. 0 is all of them.
  std::optional<Index> batch{};
  /// By default 0.003 for Adam, 0.05 for SGD and 0.02 with momentum.
  std::optional<double> rate{};
  /// A cosine by default.
  std::optional<RateSchedule> schedule{};
  /// Adds l2 / 2 |w|^2, without the biases, to the summed loss. By default Adam decays the weights
  /// instead, and L-BFGS takes 1.
  std::optional<double> l2{};
  /// Stops once the mean loss is this or less.
  std::optional<double> goal{};
};

/// The rows for `options`, which is the member `descent` of a learner's options, and then `others`.
std::vector<Setting> descent_settings(DescentOptions& options,
                                      const std::vector<Setting>& others = {});

/// How wrong a network is on each row.
struct RowLosses {
  Value loss;  ///< What is minimised.
  /// Of its probabilities or numbers. This judges a trial, since one confident mistake cannot swamp
  /// it.
  Value squared_error;
};

/// Builds a new network on the inputs x and y.
using NetworkBuilder = std::function<RowLosses(const Value& x, const Value& y)>;

/// Trains a network as Mlp does, with its choice of epochs and its resuming.
Learned descend(const NetworkBuilder& network, const DescentOptions& options,
                const Training& training);

}  // namespace weft
