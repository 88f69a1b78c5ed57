#pragma once

#include <weft/graph/program.hpp>
#include <weft/models/training/summary.hpp>

#include <optional>

namespace weft::detail {

/// One way to improve an objective, an epoch at a time. `train` does all that such ways have in
/// common: stopping, held-out rows, restoring and reporting.
class Method {
 public:
  virtual ~Method() = default;

  /// Called once, with the summary that the run goes on from.
  virtual void start(const Summary& summary) = 0;
  /// Runs an epoch and gives its objective, or nothing if it was interrupted.
  virtual std::optional<double> run_epoch(Summary& summary) = 0;
  /// Whether to stop as settled or stalled after the epochs so far.
  virtual std::optional<Stop> check_convergence(const Summary& summary) = 0;
};

/// What a Method works on.
struct Problem {
  /// Its first output, if it has any, is the objective.
  Program program;
  /// Those that make up a point.
  std::vector<Value> variables;
  /// The training rows, and how they are cut into minibatches.
  const std::vector<Tensor>& data;
  Index batch_size = 0;
  Shard shard{};
  bool maximizes = false;
  /// Whether no epoch makes the objective worse, and each reports it as it ends. Otherwise an epoch
  /// reports on the variables that it started from, and it may have spoiled them.
  bool is_monotonic = false;
  /// In the place of `data`: the mean of a program's first output over the training rows.
  std::function<double(const Program& scoring)> mean_over_rows{};
};

/// The members that FitOptions, LbfgsOptions and EmOptions share.
struct Rules {
  template <class Options>
  Rules(Index most, const Options& options)
      : epochs(most),
        tolerance(options.tolerance),
        goal(options.goal),
        held_out(options.held_out),
        patience(options.patience),
        on_epoch(options.on_epoch),
        interrupt(options.interrupt),
        resume(options.resume) {}

  Index epochs;
  double tolerance;
  std::optional<double> goal;
  const std::vector<Tensor>& held_out;
  Index patience;
  const EpochCallback& on_epoch;
  const InterruptFlag* interrupt;
  const Summary& resume;
};

/// The one training loop. If anything throws, or the objective or a parameter is no longer finite,
/// it leaves the variables at the best point that it has found, and throws.
Summary train(Method& method, const Problem& problem, const Rules& rules);

/// A copy of some variables, to go back to.
class Snapshot {
 public:
  explicit Snapshot(const std::vector<Value>& variables);

  void take();
  /// Does nothing if none was taken.
  void restore();
  [[nodiscard]] bool is_taken() const { return is_taken_; }

 private:
  struct Pair {
    Tensor live;
    Tensor kept;
  };
  std::vector<Pair> pairs_;
  bool is_taken_ = false;
};

}  // namespace weft::detail
