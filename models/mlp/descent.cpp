#include <weft/graph/convert.hpp>
#include <weft/graph/memory.hpp>
#include <weft/graph/transform.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/models/interface/common_settings.hpp>
#include <weft/models/interface/refusals.hpp>
#include <weft/models/mlp/descent.hpp>
#include <weft/models/training/fit.hpp>
#include <weft/models/training/lbfgs.hpp>
#include <weft/models/training/optimizers.hpp>
#include <weft/ops/ops.hpp>

#include <algorithm>
#include <numeric>

namespace weft {
namespace {

constexpr const char* plan_name = "planned_epochs";

/// A network in a graph of its own, with its penalised mean loss.
struct Objective {
  Objective(const NetworkBuilder& network, const Training& training, double l2)
      : graph(DType::f32, training.seed),
        x(training.x(graph)),
        y(training.y(graph)),
        rows(network(x, y)),
        loss(mean(rows.loss)) {
    if (!(l2 > 0)) return;
    for (const Value& parameter : parameters_of(loss)) {
      if (parameter.rank() == 2)
        loss = loss + l2 / 2 / static_cast<double>(training.data.rows()) * sum(square(parameter));
    }
  }

  Graph graph;
  Value x;
  Value y;
  RowLosses rows;
  Value loss;
};

/// The squared error of always giving the mean target, or the shares of the classes.
double baseline_error(const Training& training, const Dataset& data) {
  const Value y = training.y(Graph());
  const Value target = is_float(y.dtype()) ? y : one_hot(y, training.schema.outputs());
  return compile({y}, {sum(variance(target, 0))})({data.y})[0].item();
}

/// The network's squared error on the training rows, as a share of that.
double share_of_error_left(const Objective& objective, const Training& training) {
  const Dataset& data = training.data;
  const double error =
      compile({objective.x, objective.y}, {mean(objective.rows.squared_error)})({data.x, data.y})[0]
          .item();
  return error / std::max(baseline_error(training, data), 1e-12);
}

class Descent {
 public:
  Descent(const NetworkBuilder& network, const DescentOptions& options, const Training& training)
      : network_(network),
        options_(options),
        training_(training),
        batch_(options.batch.value_or(64)),
        decays_(options.schedule != RateSchedule::constant) {}

  Learned run() {
    // A run that was interrupted in its trial has no plan yet.
    const Trained* earlier = training_.earlier;
    const bool has_plan = earlier != nullptr && earlier->tensors.contains(plan_name);
    Index epochs = options_.epochs.value_or(usual_epochs());
    if (!options_.epochs)
      epochs = has_plan ? convert<std::int32_t>((*earlier)[plan_name].item()) : plan_by_trial();

    const Objective objective(network_, training_, options_.l2.value_or(0));
    const Program step = compile({objective.x, objective.y}, {objective.loss},
                                 updates(objective, epochs, training_.data));
    const bool stops_itself = !options_.epochs && !decays_ && !options_.goal;
    Summary summary = training_.fit(objective.graph, step,
                                    {.epochs = epochs,
                                     .batch_size = batch_,
                                     .tolerance = stops_itself ? 1e-5 : 0,
                                     .goal = options_.goal});
    if (!options_.epochs && summary.stop == Stop::limit)
      summary.stop = judge_ending(summary.history, objective);

    Tensors tensors = read_variables(objective.graph);
    if (summary.epochs() + summary.partial_steps > 0)
      tensors[plan_name] = Tensor::full({}, static_cast<double>(epochs), DType::i32);
    return {std::move(tensors), std::move(summary)};
  }

 private:
  [[nodiscard]] Index steps_per_epoch(const Dataset& data) const {
    return batch_ == 0 ? 1 : divide_up(data.rows(), batch_);
  }

  /// 60, but enough to make 2,000 steps and not many more than make 100,000. A constant rate gets
  /// ten times as long to settle, and at least 200,000 rows: textbook backpropagation may need
  /// 50,000 to leave the plateau of XOR.
  [[nodiscard]] Index usual_epochs() const {
    const Index steps = steps_per_epoch(training_.data);
    const Index planned = std::clamp<Index>(60, divide_up(2000, steps),
                                            std::max<Index>(divide_up(100'000, steps), 5));
    return decays_ ? planned : std::max(10 * planned, 200'000 / training_.data.rows());
  }

  [[nodiscard]] Updates updates(const Objective& objective, Index epochs,
                                const Dataset& data) const {
    const Schedule schedule = decays_ ? cosine_decay(epochs * steps_per_epoch(data)) : Schedule();
    switch (options_.optimizer) {
      case Optimizer::sgd:
        return Sgd{options_.rate.value_or(0.05), schedule}.minimize(objective.loss);
      case Optimizer::momentum:
        return Momentum{.rate = options_.rate.value_or(0.02), .schedule = schedule}.minimize(
            objective.loss);
      default:
        return Adam{.rate = options_.rate.value_or(0.003),
                    .weight_decay = options_.l2 ? 0 : 0.05,
                    .schedule = schedule}
            .minimize(objective.loss);
    }
  }

  /// Runs the usual plan on four fifths of the rows. If the other fifth ends clearly worse than it
  /// once was, the table is noisy, and the plan is cut to about the epochs that did best.
  [[nodiscard]] Index plan_by_trial() const {
    const Dataset& data = training_.data;
    const Index usual = usual_epochs();
    if (!decays_ || options_.goal || data.rows() < 50 || usual <= 10) return usual;
    std::vector<std::int32_t> order(data.rows());
    std::iota(order.begin(), order.end(), 0);
    if (training_.control.rows_in_time_order) {
      std::ranges::reverse(order);
    } else {
      Random(training_.seed).split("trial").shuffle(order);
    }
    const Dataset held_out = data.select(std::span(order).first(order.size() / 5));
    const Dataset kept = data.select(std::span(order).subspan(order.size() / 5));

    const Objective trial(network_, training_, options_.l2.value_or(0));
    const Program step =
        compile({trial.x, trial.y}, {mean(trial.rows.squared_error)}, updates(trial, usual, kept));
    const EpochCallback& on_epoch = training_.control.on_epoch;
    const Summary summary = fit(step, {kept.x, kept.y},
                                {.epochs = usual,
                                 .batch_size = batch_,
                                 .seed = training_.seed,
                                 .held_out = {held_out.x, held_out.y},
                                 .on_epoch =
                                     [&](Epoch epoch) {
                                       epoch.phase = "trial";
                                       if (on_epoch) on_epoch(epoch);
                                     },
                                 .interrupt = training_.control.interrupt,
                                 .shard = kept.shard});
    const std::vector<double>& errors = summary.held_out_history;
    const auto best = std::min_element(errors.begin(), errors.end());
    if (summary.stop == Stop::interrupted ||
        errors.back() - *best < 0.03 * baseline_error(training_, held_out))
      return usual;
    return std::min(usual, 3 * (best - errors.begin() + 1) / 2 + 1);
  }

  /// For a plan of our own choosing that has run to its end. A falling rate makes any loss level,
  /// and a test of the point would add half to the time. But no weights can gain more than the
  /// error that is left, so it has settled if that is under 1% of where learning starts.
  [[nodiscard]] Stop judge_ending(const std::vector<double>& history,
                                  const Objective& objective) const {
    if (std::ssize(history) < usual_epochs()) return Stop::early;
    return decays_ && !options_.goal && share_of_error_left(objective, training_) <= 0.01
               ? Stop::settled
               : Stop::limit;
  }

  const NetworkBuilder& network_;
  const DescentOptions& options_;
  const Training& training_;
  Index batch_;
  bool decays_;
};

/// A weight on a large input needs small steps. Without them, L-BFGS stalls on unscaled columns.
std::map<NodeId, Value> scales_for_inputs(const Objective& objective, const Dataset& data) {
  Graph graph = objective.graph;
  const Tensor sizes = compile({objective.x}, {sqrt(mean(square(objective.x), 0))})({data.x})[0];
  std::map<NodeId, Value> scales;
  if (std::ranges::max(sizes.elements<float>()) < 2) return scales;
  for (const Value& node : ancestors(graph, {objective.loss})) {
    const Inputs inputs = node.inputs();
    if (inputs.size() == 2 && inputs[0].is(objective.x) &&
        inputs[1].node().kind == Node::Kind::parameter)
      scales[inputs[1].id()] = expand_dims(1 / maximum(graph.constant(sizes), 1), 1);
  }
  return scales;
}

/// Rounding may hide every way down: from a point that is far worse than the mean, and along a
/// column whose outliers leave all its other values below f32's resolution.
bool rounding_may_mislead(const Objective& objective, const Training& training) {
  const bool is_dwarfed = std::ranges::any_of(training.schema.inputs, [](const Field& field) {
    return field.inner_spread > 0 && field.inner_spread < 0x1p-23 * field.deviation;
  });
  return share_of_error_left(objective, training) > (is_dwarfed ? 0.01 : 2);
}

Learned descend_by_lbfgs(const NetworkBuilder& network, const DescentOptions& options,
                         const Training& training) {
  for (const auto& [given, name] : {std::pair{bool(options.batch), "batch"},
                                    {bool(options.rate), "rate"},
                                    {bool(options.schedule), "schedule"},
                                    {bool(options.goal), "goal"}}) {
    refuse_unused(given, std::string("descent.") + name, option("descent.optimizer", "lbfgs"));
  }
  const Objective objective(network, training, options.l2.value_or(1));
  const Lbfgs lbfgs({objective.x, objective.y}, objective.loss, {}, 10,
                    scales_for_inputs(objective, training.data));
  Summary summary =
      lbfgs.fit({training.data.x, training.data.y}, {.iterations = options.epochs.value_or(2000),
                                                     .tolerance = options.epochs ? 0 : 1e-6,
                                                     .on_epoch = training.control.on_epoch,
                                                     .interrupt = training.control.interrupt,
                                                     .resume = training.resume(objective.graph)});
  if (summary.stop == Stop::settled && rounding_may_mislead(objective, training))
    summary.stop = Stop::stalled;
  return {read_variables(objective.graph), std::move(summary)};
}

}  // namespace

std::vector<Setting> descent_settings(DescentOptions& options, const std::vector<Setting>& others) {
  std::vector<Setting> settings{
      {"optimizer", options.optimizer, one_of<Optimizer>({"sgd", "momentum", "adam", "lbfgs"}),
       "How the loss is minimised"},
      exact_epochs(options.epochs),
      rows_in_a_step(options.batch),
      learning_rate(options.rate),
      {"schedule", options.schedule, one_of<RateSchedule>({"constant", "cosine"}),
       "How the rate changes (cosine)"},
      {"l2", options.l2, real_number(0),
       "Adds X/2 |w|^2 to the summed loss; 0 turns every penalty off"},
      {"goal", options.goal, real_number(0), "Stop once the mean loss is this or less"}};
  for (Setting& setting : settings) setting = setting.within("descent.");
  settings.insert(settings.end(), others.begin(), others.end());
  return settings;
}

Learned descend(const NetworkBuilder& network, const DescentOptions& options,
                const Training& training) {
  if (options.optimizer == Optimizer::lbfgs) return descend_by_lbfgs(network, options, training);
  return Descent(network, options, training).run();
}

}  // namespace weft
