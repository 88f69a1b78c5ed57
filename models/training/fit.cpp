#include <weft/autodiff/grad.hpp>
#include <weft/graph/optimizer_record.hpp>
#include <weft/graph/run/calls.hpp>
#include <weft/graph/run/float_mode.hpp>
#include <weft/graph/transform.hpp>
#include <weft/models/training/batch_stream.hpp>
#include <weft/models/training/driver.hpp>
#include <weft/models/training/fit.hpp>
#include <weft/models/training/quasi_newton_search.hpp>
#include <weft/models/training/stopping.hpp>
#include <weft/ops/broadcast.hpp>

#include <algorithm>
#include <bit>
#include <cmath>

namespace weft {
namespace {

std::vector<Value> updated_by(const Program& step) {
  std::vector<Value> variables;
  for (const Update& update : step.computation().updates) variables.push_back(update.variable);
  return variables;
}

/// The loss, then the weights that the program trains and that the loss has a gradient by.
Computation loss_and_weights(const Program& step) {
  Computation copy = rewrite(step.computation());
  const Node::Kind trained = copy.updates_a_parameter() ? Node::Kind::parameter : Node::Kind::state;
  std::vector<Value> weights;
  for (const auto& [variable, next] : std::exchange(copy.updates, {})) {
    const Node& node = variable.node();
    if (node.kind == trained && node.role == VariableRole::model && is_float(node.type.dtype))
      weights.push_back(variable);
  }
  copy.outputs.resize(1);
  try {
    const std::vector<Value> gradients = vjp(copy.outputs[0], weights, ones_like(copy.outputs[0]));
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if (!gradients[i].empty()) copy.outputs.push_back(weights[i]);
    }
  } catch (const Error&) {
    copy.outputs.resize(1);  // A rule needs no gradient, so its loss need have none.
  }
  return copy;
}

/// Whether to test a loss that is level but still falls. A test costs some dozens of epochs, so
/// after the first they come four times for each doubling of the epochs.
bool is_time_to_test(const std::vector<double>& history, double tolerance) {
  const std::size_t interval = std::max<std::size_t>(std::bit_floor(history.size()) / 4, 1);
  const std::span<const double> before(history.data(), history.size() - 1);
  return history.size() % interval == 0 || !has_levelled(before, tolerance);
}

/// Whether the loss is still about where it started, although the steps move it. They may yet find
/// the way down, as backpropagation's do on XOR after thousands of epochs.
bool wanders_on_plateau(const std::vector<double>& history) {
  const auto [low, high] =
      std::ranges::minmax(std::span(history).last(std::min<std::size_t>(history.size(), 20)));
  return low < high && history.front() - history.back() < 0.1 * std::abs(history.back());
}

/// An interrupted run goes on as it would have, even past the end of its schedule.
void note_resuming(const Program& step, const Summary& summary) {
  for (const auto& optimizer : detail::optimizers_in(step.computation()))
    optimizer->resumes = summary.stop != Stop::interrupted;
}

class Minibatches final : public detail::Method {
 public:
  Minibatches(const Program& step, const std::vector<Tensor>& data, const FitOptions& options)
      : step_(step),
        data_(data),
        options_(options),
        batches_(step, data, options.batch_size, options.shard) {}

  void start(const Summary& summary) override { note_resuming(step_, summary); }

  std::optional<double> run_epoch(Summary& summary) override {
    if (options_.shuffle)
      batches_.shuffle(Random(options_.seed).split("epochs").split(summary.history.size()));
    const KernelFloatMode mode;  // Set once, rather than at every step.
    for (Index& step = summary.partial_steps;
         step < batches_.steps() && std::isfinite(summary.partial_loss); ++step) {
      if (is_raised(options_.interrupt)) return std::nullopt;
      summary.partial_loss += batches_.run(step) * static_cast<double>(batches_.rows_in(step));
    }
    summary.partial_steps = 0;
    return std::exchange(summary.partial_loss, 0) / static_cast<double>(batches_.rows());
  }

  std::optional<Stop> check_convergence(const Summary& summary) override {
    const std::vector<double>& history = summary.history;
    const double tolerance = options_.tolerance;
    if (!has_levelled(history, tolerance)) return std::nullopt;
    if (options_.steps_are_exact) return Stop::settled;
    const bool still_falls = history.back() < *(history.end() - 4);
    const bool may_go_on = still_falls || wanders_on_plateau(history);
    if (may_go_on && !is_time_to_test(history, tolerance)) return std::nullopt;

    // Once the loss has stopped falling, noise or rounding holds it, and a near miss must do.
    const double strict = detail::QuasiNewtonSearch::lookahead * tolerance;
    const double share = still_falls ? strict : std::max(strict, std::sqrt(tolerance));
    const double size = std::abs(history.back());
    std::optional<detail::Optimality> found = test_optimality(share * size);
    if (is_raised(options_.interrupt)) return Stop::interrupted;
    if (!found) return Stop::stalled;
    if (!still_falls) found->resolution *= 4096;
    const double fall = std::max(history.front() - history.back(), 0.0);
    const std::optional<Stop> verdict =
        found->verdict(share * std::min(size, fall), std::sqrt(tolerance) * std::max(size, fall));
    if (verdict == Stop::settled) return verdict;
    return may_go_on ? std::nullopt : std::optional(Stop::stalled);
  }

 private:
  /// It leaves the weights as they were. There is nothing to tell if the loss has no gradient.
  std::optional<detail::Optimality> test_optimality(double enough) {
    if (!optimality_test_) {
      const Computation objective = loss_and_weights(step_);
      if (objective.outputs.size() == 1) return std::nullopt;
      optimality_test_.emplace(objective, false, data_, options_.batch_size, options_.shard);
      weights_.emplace(std::vector(objective.outputs.begin() + 1, objective.outputs.end()));
    }
    weights_->take();
    std::optional<detail::Optimality> found = optimality_test_->run(enough, options_.interrupt);
    weights_->restore();
    return found;
  }

  const Program& step_;
  const std::vector<Tensor>& data_;
  const FitOptions& options_;
  Batches batches_;
  std::optional<detail::OptimalityTest> optimality_test_;
  std::optional<detail::Snapshot> weights_;
};

class SourcedBatches final : public detail::Method {
 public:
  SourcedBatches(const Program& step, const BatchSource& source, const FitOptions& options)
      : step_(step), source_(source), options_(options) {}

  void start(const Summary& summary) override { note_resuming(step_, summary); }

  std::optional<double> run_epoch(Summary& summary) override {
    epoch_ = summary.epochs();
    return run_rest(step_, summary, options_.interrupt);
  }

  std::optional<Stop> check_convergence(const Summary& summary) override {
    if (!has_levelled(summary.history, options_.tolerance)) return std::nullopt;
    return options_.steps_are_exact ? Stop::settled : Stop::stalled;
  }

  /// On the batches of the latest epoch.
  [[nodiscard]] double mean_of(const Program& scoring) const {
    Summary fresh;
    return run_rest(scoring, fresh, nullptr).value();
  }

 private:
  std::optional<double> run_rest(const Program& program, Summary& summary,
                                 const InterruptFlag* interrupt) const {
    detail::BatchStream stream(source_, options_, epoch_, summary.partial_steps);
    for (; std::isfinite(summary.partial_loss); ++summary.partial_steps) {
      if (is_raised(interrupt)) return std::nullopt;
      const std::optional<detail::BatchStream::Step> step = stream.run(program);
      if (!step) break;
      summary.partial_loss += step->loss * static_cast<double>(step->rows);
      summary.partial_rows += step->rows;
    }
    if (summary.partial_rows == 0) fail("fit: the source has no rows in epoch {}", epoch_ + 1);
    summary.partial_steps = 0;
    return std::exchange(summary.partial_loss, 0) /
           static_cast<double>(std::exchange(summary.partial_rows, 0));
  }

  const Program& step_;
  const BatchSource& source_;
  const FitOptions& options_;
  Index epoch_ = 0;
};

void require_a_step(const Program& step) {
  const std::vector<Value>& outputs = step.computation().outputs;
  if (step.computation().updates.empty())
    fail("fit: the program has no updates, so it cannot learn");
  if (!outputs.empty() && outputs[0].shape() != Shape{}) {
    fail_at(outputs[0], "fit: the first output is the loss, but {} is not a scalar; take its mean",
            outputs[0]);
  }
}

}  // namespace

Summary fit(const Program& step, const BatchSource& source, const FitOptions& options) {
  require_a_step(step);
  SourcedBatches method(step, source, options);
  const std::vector<Tensor> no_table;
  return train(method,
               {.program = step,
                .variables = updated_by(step),
                .data = no_table,
                .mean_over_rows = std::bind_front(&SourcedBatches::mean_of, &method)},
               {options.epochs, options});
}

Summary fit(const Program& step, const std::vector<Tensor>& data, const FitOptions& options) {
  require_a_step(step);
  Minibatches method(step, data, options);
  return train(method, {step, updated_by(step), data, options.batch_size, options.shard},
               {options.epochs, options});
}

}  // namespace weft
