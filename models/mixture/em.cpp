#include <weft/graph/transform.hpp>
#include <weft/models/mixture/climber.hpp>
#include <weft/models/mixture/em.hpp>
#include <weft/models/training/exact_program.hpp>
#include <weft/models/training/flat.hpp>
#include <weft/models/training/optimizers.hpp>
#include <weft/models/training/stopwatch.hpp>
#include <weft/ops/ops.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

constexpr int conjugate_gradient_iterations = 10;

/// Q, less the terms that do not depend on `weights`.
Value expected_objective(const Mixture& mixture, const Value& h,
                         const std::vector<Value>& weights) {
  const auto matters = [&](const Value& term) {
    const std::vector<bool> reads = ancestor_mask(h.graph(), {term});
    return std::ranges::any_of(weights, [&](const Value& weight) { return reads[weight.id()]; });
  };
  Value logs;
  for (const Value& term : {log_softmax(mixture.gate_logits), mixture.log_densities}) {
    if (matters(term)) logs = logs ? logs + term : term;
  }
  // An expert that cannot have made a row has h = 0 there, and adds nothing.
  const Value q = logs ? precise_sum(h * keep(logs, h)) : h.graph().constant(0, DType::f64);
  return mixture.penalty ? q - cast_like(mixture.penalty, q) : q;
}

Climber climber_for(const std::vector<Value>& inputs, const Mixture& mixture,
                    const EmDesign& design, const std::vector<Value>& weights) {
  const Value& h = inputs.back();
  const Value q = expected_objective(mixture, h, weights);
  if (design.m_step == MStep::newton)
    return Climber::by_newton(inputs, q, weights, conjugate_gradient_iterations);
  std::vector<Value> rates;
  for (const Value& weight : weights) {
    const Value rows = design.rows_behind ? design.rows_behind(weight, h) : Value();
    rates.push_back(design.rate / (rows ? maximum(rows, 1e-6) : row_count(h)));
  }
  return Climber::by_gradient(inputs, q, weights, rates);
}

bool gains_little(const std::vector<double>& history, double least) {
  return least > 0 && history.size() > 4 && std::abs(history.back() - *(history.end() - 5)) < least;
}

}  // namespace

/// SQUAREM. From the parameters before and after two cycles, it leaps along the parabola through
/// them.
struct Squarem {
  static Squarem of(const std::vector<Value>& weights) {
    Graph graph = weights[0].graph();
    const Value here = flatten(weights);
    const std::string name = graph.unused_name("squarem");
    const auto vector = [&](const char* role) {
      return graph.state(name + role, Tensor::zeros(here.shape(), here.dtype()));
    };
    const Value first = vector(".first");
    const Value second = vector(".second");
    const Value third = vector(".third");
    const Value r = second - first;
    const Value v = third - second - r;
    const Value boldness = graph.input("boldness", {}, DType::f64);
    const Value reach = sqrt(dot(r, r) / maximum(dot(v, v), 1e-30));
    const Value alpha = 1 + cast_like(boldness, here) * (clip(reach, 1, 64) - 1);
    return {exact_program({}, {}, {{first, second}, {second, third}, {third, here}}),
            exact_program(
                {boldness}, {},
                assign_flat(weights,
                            where(boldness, first + 2 * alpha * r + square(alpha) * v, third)))};
  }

  Program remember;
  /// A boldness of 0 goes back to the latest parameters remembered.
  Program leap;
};

struct Em::Programs {
  /// Gives the objective, the posterior and the number of rows. The others take the posterior as a
  /// last input.
  Program e_step;
  std::vector<Program> closed_form{};
  std::optional<Climber> climber{};
  std::optional<Squarem> extrapolation{};
};

Em::Em(const std::vector<Value>& inputs, const Mixture& mixture, const EmDesign& design) {
  const Value objective = mixture.objective();
  Programs programs{exact_program(
      inputs, {objective, mixture.posterior(), row_count(mixture.log_densities)}, {})};
  std::vector<Value> weights = parameters_of(objective);
  if (weights.empty()) fail("em: the mixture has no parameters");
  if (design.m_step == MStep::newton) programs.extrapolation = Squarem::of(weights);

  std::vector<Value> with_h = inputs;
  with_h.push_back(objective.graph().input("posterior", mixture.log_densities.shape(),
                                           mixture.log_densities.dtype()));
  for (const Updates& updates :
       design.closed_form ? design.closed_form(with_h.back()) : std::vector<Updates>()) {
    programs.closed_form.push_back(exact_program(with_h, {}, updates));
    for (const Update& update : updates) std::erase(weights, update.variable);
  }
  if (!weights.empty()) programs.climber = climber_for(with_h, mixture, design, weights);
  programs_ = std::make_shared<const Programs>(std::move(programs));
}

Summary Em::fit(const std::vector<Tensor>& data, const EmOptions& options) const {
  const Stopwatch stopwatch;
  Runner e_step = programs_->e_step.bind(data);
  const auto expect = [&] {
    e_step.run();
    return e_step.outputs()[0].item();
  };
  std::vector<Tensor> with_h = data;
  with_h.push_back(e_step.outputs()[1]);
  std::vector<Runner> closed_form;
  for (const Program& program : programs_->closed_form) closed_form.push_back(program.bind(with_h));
  const std::function<void()> climb = programs_->climber ? programs_->climber->bind(with_h) : [] {};
  const std::optional<Squarem>& squarem = programs_->extrapolation;
  const auto leap_from = [&](double objective) {
    for (const double boldness : {1.0, 0.25, 0.0}) {
      squarem->leap({Tensor::full({}, boldness, DType::f64)});
      if (const double reached = expect(); reached >= objective) return reached;
    }
    return objective;
  };

  Summary summary = options.resume;
  require_finite(expect(), summary.epochs() + 1);
  const double least_gain = options.tolerance * e_step.outputs()[2].item();
  bool settled = summary.stop == Stop::settled && least_gain > 0;
  while (summary.epochs() < options.cycles && !settled && !is_raised(options.interrupt)) {
    const bool leaps = squarem && summary.epochs() % 2 == 1;
    if (squarem) squarem->remember();
    for (Runner& runner : closed_form) runner.run();
    climb();
    double objective = expect();
    require_finite(objective, summary.epochs() + 1);
    if (leaps) {
      squarem->remember();
      objective = leap_from(objective);
    }
    summary.history.push_back(objective);
    settled = gains_little(summary.history, least_gain);
    if (options.on_epoch) options.on_epoch({summary.epochs(), options.cycles, objective});
  }
  summary.stop = summary.epochs() < options.cycles ? Stop::interrupted : Stop::limit;
  if (settled) summary.stop = Stop::settled;
  summary.seconds = stopwatch.seconds();
  return summary;
}

}  // namespace weft
