#include <weft/graph/node.hpp>
#include <weft/models/training/batches.hpp>
#include <weft/models/training/driver.hpp>
#include <weft/models/training/stopping.hpp>
#include <weft/models/training/stopwatch.hpp>

#include <algorithm>
#include <cmath>

namespace weft::detail {
namespace {

void check_rules(const Problem& problem, const Rules& rules) {
  if (problem.program.computation().outputs.empty() &&
      (rules.goal || rules.tolerance > 0 || !rules.held_out.empty())) {
    fail("fit: a goal, a tolerance and held-out rows need a loss as the program's first output");
  }
  if (rules.epochs < 0) fail("fit: the number of epochs cannot be {}", rules.epochs);
  if (!(rules.tolerance >= 0)) fail("fit: the tolerance cannot be {}", rules.tolerance);
  if (rules.goal && std::isnan(*rules.goal)) fail("fit: the goal cannot be NaN");
  if (rules.patience < 0) fail("fit: the patience cannot be {}", rules.patience);
  if (rules.patience > 0 && rules.held_out.empty()) fail("fit: patience needs held-out rows");
  if (problem.program.ranks() && rules.interrupt != nullptr)
    fail("fit: a distributed run cannot be interrupted");
}

/// Ranks that start apart would share their gradients, and each end with an answer of its own.
void require_ranks_to_agree(const Problem& problem) {
  const std::shared_ptr<const Ranks> ranks = problem.program.ranks();
  if (!ranks) return;
  for (const Value& variable : problem.program.computation().graph.parameters()) {
    const Tensor& data = variable.node().data;
    const std::string_view bytes(static_cast<const char*>(data.data()), data.type().bytes());
    const std::vector<std::string> hashes =
        ranks->gather(std::to_string(std::hash<std::string_view>()(bytes)));
    if (std::ranges::count(hashes, hashes[0]) == std::ssize(hashes)) continue;
    fail("fit: the ranks start from different values of {}; give every rank's graph the same seed",
         variable.label());
  }
}

/// The first element of a parameter that is not finite.
std::optional<double> first_non_finite(const Problem& problem) {
  std::optional<double> fault;
  for (const Value& variable : problem.variables) {
    if (fault || variable.node().kind != Node::Kind::parameter) continue;
    dispatch_float(variable.dtype(), [&]<class T>(T) {
      const auto elements = variable.node().data.elements<T>();
      const auto found = std::ranges::find_if(elements, [](T x) { return !std::isfinite(x); });
      if (found != elements.end()) fault = *found;
    });
  }
  return fault;
}

void require_finite_parameters(const Problem& problem, Index epoch) {
  require_finite(first_non_finite(problem).value_or(0), epoch);
}

/// The objective alone, as it is in prediction.
Program scoring(const Program& program) {
  const Computation& whole = program.computation();
  CompileOptions options = program.options();
  options.training = false;
  options.repeatable = true;
  return Program({whole.graph, whole.inputs, {whole.outputs.at(0)}}, options);
}

class Driver {
 public:
  Driver(Method& method, const Problem& problem, const Rules& rules)
      : method_(method),
        problem_(problem),
        rules_(rules),
        summary_(rules.resume),
        before_epoch_(problem.variables),
        best_(rules.patience > 0 || !problem.is_monotonic ? problem.variables
                                                          : std::vector<Value>()) {
    summary_.history.reserve(std::min<Index>(rules.epochs, 4096));
    if (rules.held_out.empty()) return;
    summary_.held_out_history.reserve(summary_.history.capacity());
    held_out_ = scoring(problem.program).bind(rules.held_out);
  }

  Summary run() {
    // An earlier run left the variables of its best epoch, and later ones must beat those.
    if (rules_.patience == 0) summary_.best_epoch = 0;
    if (summary_.best_epoch > 0) keep_if_best(held_out_score(), summary_.best_epoch);
    try {
      method_.start(summary_);
      summary_.stop = run_epochs();
      if (rules_.patience > 0) best_.restore();
      require_finite_parameters(problem_, summary_.epochs());
    } catch (...) {
      go_to_the_best_point();
      throw;
    }
    return std::move(summary_);
  }

 private:
  /// Lower is better.
  [[nodiscard]] double cost(double objective) const {
    return problem_.maximizes ? -objective : objective;
  }

  Stop run_epochs() {
    if (const std::optional<Stop> stop = stop_that_still_holds()) return *stop;
    while (summary_.epochs() < rules_.epochs) {
      if (is_raised(rules_.interrupt) || !run_epoch()) return Stop::interrupted;
      if (has_reached_goal()) return Stop::goal;
      if (summary_.best_epoch > 0 && summary_.epochs() - summary_.best_epoch >= rules_.patience)
        return Stop::early;
      if (const std::optional<Stop> stop = method_.check_convergence(summary_)) return *stop;
    }
    return Stop::limit;
  }

  /// The data or the rules may have changed since the run that this one resumes.
  std::optional<Stop> stop_that_still_holds() {
    if (summary_.stop == Stop::goal && has_reached_goal()) return Stop::goal;
    if (summary_.stop == Stop::settled && method_.check_convergence(summary_) == Stop::settled)
      return Stop::settled;
    if (summary_.stop == Stop::interrupted && summary_.partial_steps == 0)
      return method_.check_convergence(summary_);
    return std::nullopt;
  }

  /// The epoch's loss comes from before its steps, so the point that they led to must confirm it.
  bool has_reached_goal() {
    const auto is_good = [&](double objective) { return cost(objective) <= cost(*rules_.goal); };
    return rules_.goal && is_good(summary_.loss()) &&
           (problem_.is_monotonic || is_good(objective_here()));
  }

  /// On the training rows, without updates.
  double objective_here() {
    require_finite_parameters(problem_, summary_.epochs());
    if (problem_.program.computation().outputs.empty()) return 0;
    if (problem_.mean_over_rows) return problem_.mean_over_rows(scoring(problem_.program));
    if (!scored_)
      scored_.emplace(scoring(problem_.program), problem_.data, problem_.batch_size,
                      problem_.shard);
    return scored_->run_all();
  }

  /// After a failure: the best of the point as it is, the one before this epoch, and the one before
  /// the best epoch. Ranks cannot score them, as the others may not have failed.
  void go_to_the_best_point() {
    Snapshot& safest = best_.is_taken() ? best_ : before_epoch_;
    if ((rules_.patience > 0 && best_.is_taken()) || problem_.program.ranks())
      return safest.restore();
    Snapshot latest(problem_.variables);
    latest.take();
    // If none can be scored, the rows are at fault, and the latest epoch's end is as good as its
    // loss.
    Snapshot* chosen = latest_was_best_ ? &before_epoch_ : &safest;
    double least = std::numeric_limits<double>::infinity();
    for (Snapshot* candidate : {&latest, &before_epoch_, &best_}) {
      if (!candidate->is_taken()) continue;
      candidate->restore();
      try {
        const double found = cost(objective_here());
        if (!std::isfinite(found) || found >= least) continue;
        least = found;
        chosen = candidate;
      } catch (const Error&) {
        continue;
      }
    }
    (chosen->is_taken() ? *chosen : latest).restore();
    if (first_non_finite(problem_)) safest.restore();
  }

  bool run_epoch() {
    if (rules_.patience == 0 || !best_.is_taken()) before_epoch_.take();
    latest_was_best_ = best_epoch_ == summary_.epochs();
    const std::optional<double> objective = method_.run_epoch(summary_);
    if (!objective) return false;
    require_finite(*objective, summary_.epochs() + 1);
    summary_.history.push_back(*objective);
    latest_was_best_ = false;
    if (problem_.program.computation().outputs.empty())
      require_finite_parameters(problem_, summary_.epochs());

    if (rules_.patience == 0 && !problem_.is_monotonic && cost(*objective) <= best_cost_) {
      best_cost_ = cost(*objective);
      best_epoch_ = summary_.epochs();
      std::swap(best_, before_epoch_);
    }
    Epoch epoch{summary_.epochs(), rules_.epochs, *objective};
    if (held_out_) {
      epoch.held_out_loss = held_out_score();
      summary_.held_out_history.push_back(epoch.held_out_loss);
      if (rules_.patience > 0) keep_if_best(epoch.held_out_loss, epoch.number);
    }
    if (rules_.on_epoch) rules_.on_epoch(epoch);
    return true;
  }

  /// An infinite score is only a bad one, if there is a better to go back to.
  double held_out_score() {
    held_out_->run();
    const double score = held_out_->outputs()[0].item();
    if (std::isfinite(score) || (cost(score) > 0 && (rules_.patience == 0 || best_.is_taken())))
      return score;
    require_finite_parameters(problem_, summary_.epochs());
    fail(
        "fit: the held-out loss is {} in epoch {}; either the held-out rows are none or hold NaN "
        "or infinity, or training diverged and needs a lower rate",
        std::isnan(score) ? "NaN" : "infinite", summary_.epochs());
  }

  void keep_if_best(double held_out_score, Index epoch) {
    if (!(cost(held_out_score) < best_cost_)) return;
    best_cost_ = cost(held_out_score);
    summary_.best_epoch = epoch;
    best_.take();
  }

  Method& method_;
  const Problem& problem_;
  const Rules& rules_;
  Summary summary_;
  std::optional<Runner> held_out_;
  std::optional<Batches> scored_;
  Snapshot before_epoch_;
  /// The best point by held-out rows if there is patience, and otherwise by the training rows.
  Snapshot best_;
  double best_cost_ = std::numeric_limits<double>::infinity();
  /// By the training rows, and whether `before_epoch_` holds what that epoch left.
  Index best_epoch_ = 0;
  bool latest_was_best_ = false;
};

}  // namespace

Summary train(Method& method, const Problem& problem, const Rules& rules) {
  const Stopwatch stopwatch;
  check_rules(problem, rules);
  require_ranks_to_agree(problem);
  Summary summary = Driver(method, problem, rules).run();
  summary.seconds = stopwatch.seconds();
  return summary;
}

Snapshot::Snapshot(const std::vector<Value>& variables) {
  for (const Value& variable : variables)
    pairs_.push_back({variable.node().data, Tensor::uninitialized(variable.type())});
}

void Snapshot::take() {
  for (auto& [live, kept] : pairs_) kept.assign(live);
  is_taken_ = true;
}

void Snapshot::restore() {
  if (!is_taken_) return;
  for (auto& [live, kept] : pairs_) live.assign(kept);
}

}  // namespace weft::detail
