#pragma once

#include <weft/graph/program.hpp>
#include <weft/models/training/batch_source.hpp>
#include <weft/models/training/summary.hpp>

#include <optional>

namespace weft {

/// How `fit` goes through the rows, and when it stops.
struct FitOptions {
  /// The most to run, counting those of `resume`.
  Index epochs = 100;
  /// 1 updates after each row, and 0 once an epoch.
  Index batch_size = 32;
  bool shuffle = true;  ///< Whether each epoch has an order of its own.
  /// With the epoch's number, this determines its order of rows.
  std::uint64_t seed = 0;

  /// Once the loss has stayed within this fraction of itself for three epochs, the point is tested
  /// for optimality. If it fails, training goes on for as long as the loss still falls. 0 is off.
  double tolerance = 0;
  /// Stop once the loss is this or less.
  std::optional<double> goal{};
  /// A tensor for each input. After each epoch their loss is computed without updates or dropout.
  std::vector<Tensor> held_out{};
  /// Stop after this many epochs without a new best held-out loss. However training then ends, the
  /// variables of the best epoch are restored. 0 is off.
  Index patience = 0;

  EpochCallback on_epoch{};                  ///< Called after each epoch.
  const InterruptFlag* interrupt = nullptr;  ///< Ends the run after the current step.
  /// An earlier run to go on from, with its variables in place.
  Summary resume{};
  /// For a distributed program: which rows of the whole these are. By default rank 0 has the first
  /// ones, rank 1 the next, and so on. `batch_size` counts the rows of all ranks.
  Shard shard{};
  /// Whether each step goes all the way to an optimum in closed form, as that of k-means does. Such
  /// a step is never too short, so a loss that it leaves level needs no further test.
  bool steps_are_exact = false;
};

/// Runs `step` over `data`, a tensor for each of its inputs. Its first output is the mean loss of a
/// minibatch; without outputs the loss counts as 0. Inputs with no batch axis are fed whole.
/// A loss or a parameter that is no longer finite is an Error. After that or any other throw, the
/// variables are those of the best point found.
Summary fit(const Program& step, const std::vector<Tensor>& data, const FitOptions& options = {});

/// The same on the batches of a source, so `batch_size` and `shard` have no effect. Each rank has a
/// source of its own rows. There is no test of optimality: a loss that stays within `tolerance` has
/// stalled.
Summary fit(const Program& step, const BatchSource& source, const FitOptions& options = {});

}  // namespace weft
