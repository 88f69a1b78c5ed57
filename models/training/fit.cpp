#include <weft/graph/run/float_mode.hpp>
#include <weft/models/training/batches.hpp>
#include <weft/models/training/fit.hpp>
#include <weft/models/training/stopwatch.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

/// Held-out rows, and the variables with which they did best.
class Validation {
 public:
  Validation(const Program& step, const FitOptions& options)
      : runner_(without_updates(step).bind(options.held_out)), patience_(options.patience) {
    if (patience_ == 0) return;
    for (const Update& update : step.computation().updates) {
      const Tensor& live = update.variable.node().data;
      kept_.push_back({live, live.clone()});
    }
    // An earlier run left the variables of its best epoch, and later ones must beat those.
    best_epoch_ = options.resume.best_epoch;
    if (best_epoch_ > 0) best_ = measure();
  }

  /// Scores the epoch that has just ended.
  double score(Summary& summary) {
    const double loss = measure();
    summary.held_out_history.push_back(loss);
    if (patience_ > 0 && loss < best_) {
      best_ = loss;
      best_epoch_ = summary.epochs();
      for (Kept& variable : kept_) variable.best.assign(variable.live);
    }
    return loss;
  }

  [[nodiscard]] bool out_of_patience(Index epoch) const {
    return best_epoch_ > 0 && epoch - best_epoch_ >= patience_;
  }

  void restore_best(Summary& summary) {
    summary.best_epoch = best_epoch_;
    if (best_epoch_ == 0) return;
    for (Kept& variable : kept_) variable.live.assign(variable.best);
  }

 private:
  struct Kept {
    Tensor live;
    Tensor best;
  };

  double measure() {
    runner_.run();
    return runner_.outputs()[0].item();
  }

  static Program without_updates(const Program& step) {
    Computation computation = step.computation();
    computation.updates.clear();
    CompileOptions options = step.options();
    options.training = false;
    return Program(computation, options);
  }

  Runner runner_;
  Index patience_;
  std::vector<Kept> kept_;
  double best_ = std::numeric_limits<double>::infinity();
  Index best_epoch_ = 0;
};

void check_options(const Program& step, const FitOptions& options) {
  const std::vector<Value>& outputs = step.computation().outputs;
  if (step.computation().updates.empty())
    fail("fit: the program has no updates, so it cannot learn");
  if (!outputs.empty() && outputs[0].shape() != Shape{}) {
    fail("fit: the first output is the loss, but {} is not a scalar; take its mean", outputs[0]);
  }
  if (outputs.empty() && (options.goal || options.tolerance > 0 || !options.held_out.empty())) {
    fail("fit: a goal, a tolerance and held-out rows need a loss as the program's first output");
  }
  if (options.epochs < 0) fail("fit: the number of epochs cannot be {}", options.epochs);
  if (options.patience < 0) fail("fit: the patience cannot be {}", options.patience);
  if (options.patience > 0 && options.held_out.empty()) fail("fit: patience needs held-out rows");
}

/// The loss comes before each update, so it cannot show what the last one did.
void require_finite_parameters(const Program& step, Index epoch) {
  for (const Update& update : step.computation().updates) {
    const Node& variable = update.variable.node();
    if (variable.kind != Node::Kind::parameter) continue;
    dispatch_float(variable.type.dtype, [&]<class T>(T) {
      for (const T element : variable.data.elements<T>()) {
        if (!std::isfinite(element)) require_finite(element, epoch);
      }
    });
  }
}

/// Runs what is left of the current epoch, and says whether it got to the end.
bool finish_epoch(Batches& batches, const FitOptions& options, Summary& summary) {
  if (options.shuffle)
    batches.shuffle(Random(options.seed).split("epochs").split(summary.history.size()));
  {
    const KernelFloatMode mode;  // Set once, rather than at every step.
    while (summary.partial_steps < batches.steps() && std::isfinite(summary.partial_loss)) {
      if (is_raised(options.interrupt)) return false;
      summary.partial_loss += batches.run(summary.partial_steps++);
    }
  }
  require_finite(summary.partial_loss, summary.epochs() + 1);
  summary.history.push_back(std::exchange(summary.partial_loss, 0) /
                            static_cast<double>(batches.rows()));
  summary.partial_steps = 0;
  return true;
}

Stop run_epochs(const Program& step, Batches& batches, Validation* validation,
                const FitOptions& options, Summary& summary) {
  if (summary.stop == Stop::settled && options.tolerance > 0) return Stop::settled;
  if (summary.stop == Stop::goal && options.goal && summary.loss() <= *options.goal)
    return Stop::goal;
  while (summary.epochs() < options.epochs) {
    if (!finish_epoch(batches, options, summary)) return Stop::interrupted;
    if (step.computation().outputs.empty()) require_finite_parameters(step, summary.epochs());
    Epoch epoch{summary.epochs(), options.epochs, summary.loss()};
    if (validation != nullptr) epoch.held_out_loss = validation->score(summary);
    if (options.on_epoch) options.on_epoch(epoch);
    if (options.goal && epoch.loss <= *options.goal) return Stop::goal;
    if (validation != nullptr && validation->out_of_patience(epoch.number)) return Stop::early;
    if (has_settled(summary.history, options.tolerance)) return Stop::settled;
  }
  return Stop::limit;
}

}  // namespace

Summary fit(const Program& step, const std::vector<Tensor>& data, const FitOptions& options) {
  const Stopwatch stopwatch;
  check_options(step, options);
  if (step.ranks() && options.interrupt != nullptr)
    fail("fit: a distributed run cannot be interrupted");
  Batches batches(step, data, options.batch_size, options.shard);
  std::optional<Validation> validation;
  if (!options.held_out.empty()) validation.emplace(step, options);

  Summary summary = options.resume;
  summary.history.reserve(std::min<Index>(options.epochs, 4096));
  summary.held_out_history.reserve(validation ? summary.history.capacity() : 0);
  summary.stop = run_epochs(step, batches, validation ? &*validation : nullptr, options, summary);
  if (validation) validation->restore_best(summary);
  require_finite_parameters(step, summary.epochs());
  summary.seconds = stopwatch.seconds();
  return summary;
}

}  // namespace weft
