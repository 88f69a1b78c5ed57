#pragma once

#include <weft/models/learner.hpp>

namespace weft {

enum class Optimizer : std::uint8_t { sgd, momentum, adam, lbfgs };
enum class RateSchedule : std::uint8_t { constant, cosine };

/// How a network's loss is minimised. What is left empty is chosen to suit the optimiser and the
/// data.
struct DescentOptions {
  Optimizer optimizer = Optimizer::adam;
  /// Exactly this many are run. By default a trial on part of the rows chooses how many.
  std::optional<Index> epochs{};
  /// 64 rows by default. 0 is all of them.
  std::optional<Index> batch{};
  std::optional<double> rate{};
  /// A cosine by default.
  std::optional<RateSchedule> schedule{};
  /// Adds l2 / 2 |w|^2, without the biases, to the summed loss. By default Adam decays the weights
  /// instead, and L-BFGS takes 1.
  std::optional<double> l2{};
  /// Stops once the mean loss is this or less.
  std::optional<double> goal{};
};

/// The settings of `options`.
std::vector<Setting> descent_settings(DescentOptions& options);

/// For each row of a network: the loss to minimise, and the squared error of its probabilities or
/// numbers. The latter judges a trial, since one confident mistake cannot swamp it.
struct RowLosses {
  Value loss;
  Value squared_error;
};

/// Builds a new network on the inputs x and y.
using NetworkBuilder = std::function<RowLosses(const Value& x, const Value& y)>;

Learned descend(const NetworkBuilder& network, const DescentOptions& options,
                const Training& training);

}  // namespace weft
