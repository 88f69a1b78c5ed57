#include <weft/graph/preconditions.hpp>
#include <weft/graph/transform.hpp>
#include <weft/models/mixture/ascent.hpp>
#include <weft/models/mixture/em.hpp>
#include <weft/models/training/driver.hpp>
#include <weft/models/training/flat.hpp>
#include <weft/models/training/objective.hpp>
#include <weft/models/training/optimizer_state.hpp>
#include <weft/models/training/optimizers.hpp>
#include <weft/models/training/quasi_newton_search.hpp>
#include <weft/models/training/stopping.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

using detail::Ascent;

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
    if (matters(term)) logs = logs.empty() ? term : logs + term;
  }
  // An expert that cannot have made a row has h = 0 there, and adds nothing.
  const Value q = logs.empty() ? h.graph().constant(0, DType::f64) : precise_sum(h * keep(logs, h));
  return mixture.penalty.empty() ? q : q - cast_like(mixture.penalty, q);
}

Ascent ascent_for(const std::vector<Value>& inputs, const Mixture& mixture, const EmDesign& design,
                  const std::vector<Value>& weights) {
  const Value& h = inputs.back();
  const Value q = expected_objective(mixture, h, weights);
  if (design.m_step == MStep::newton)
    return Ascent::by_newton(inputs, q, weights, conjugate_gradient_iterations);
  std::vector<Value> rates;
  for (const Value& weight : weights) {
    const Value rows = design.rows_behind ? design.rows_behind(weight, h) : Value();
    rates.push_back(design.rate / (rows.empty() ? row_count(h) : maximum(rows, 1e-6)));
  }
  return Ascent::by_gradient(inputs, q, weights, rates);
}

}  // namespace

/// SQUAREM. From the parameters before and after two cycles, it extrapolates along the parabola
/// through them.
struct Squarem {
  static Squarem of(const std::vector<Value>& weights) {
    const Value here = flatten(weights);
    detail::OptimizerState state(
        {.kind = "squarem", .settings = "order " + detail::hash_of_names(weights)}, weights);
    const auto vector = [&](const char* role) {
      return state.variable(role, Tensor::zeros(here.shape(), here.dtype()),
                            VariableRole::estimate);
    };
    const Value first = vector("first");
    const Value second = vector("second");
    const Value third = vector("third");
    const Value r = second - first;
    const Value v = third - second - r;
    const Value share = here.graph().input("share", {}, DType::f64);
    const Value step_length = sqrt(dot(r, r) / maximum(dot(v, v), 1e-30));
    const Value alpha = 1 + cast_like(share, here) * (clip(step_length, 1, 64) - 1);
    const Value extrapolated = where(share, first + 2 * alpha * r + square(alpha) * v, third);
    return {compile({}, {}, {{first, second}, {second, third}, {third, here}}),
            compile({share}, {}, assign_flat(weights, extrapolated))};
  }

  Program remember;
  /// Goes a share of the way. 0 goes back to the latest parameters remembered.
  Program extrapolate;
};

struct Em::Programs {
  /// `first_outputs` are the objective and the number of rows.
  Programs(const Inputs& inputs, Inputs first_outputs, const Inputs& expectations)
      : objective(first_outputs[0]),
        weights(parameters_of(objective)),
        e_step([&] {
          first_outputs.insert(first_outputs.end(), expectations.begin(), expectations.end());
          return compile(inputs, first_outputs, {}, as_a_function);
        }()),
        m_inputs(inputs) {
    for (const Value& expected : expectations)
      m_inputs.push_back(objective.graph().input("posterior", expected.shape(), expected.dtype()));
  }

  /// Gives the weights that the lists leave out.
  Inputs add_closed_forms(const std::vector<Updates>& lists) {
    Inputs rest = weights;
    for (const Updates& updates : lists) {
      closed_form.push_back(compile(m_inputs, {}, updates, as_a_function));
      for (const Update& update : updates) {
        std::erase_if(rest, [&](const Value& weight) { return weight.is(update.variable); });
        if (update.variable.node().kind == Node::Kind::state) weights.push_back(update.variable);
      }
    }
    return rest;
  }

  void add_ascent(const Inputs& inputs, Ascent steps, Inputs raised) {
    ascent = std::move(steps);
    raised.insert(raised.begin(), objective);
    ascended = rewrite(make_computation(inputs, raised, {}));
  }

  Value objective;
  std::vector<Value> weights;
  /// Gives the objective, the number of rows and the expectations.
  Program e_step;
  /// Those of the other programs: the data, and then the expectations.
  Inputs m_inputs;
  std::vector<Program> closed_form{};
  std::optional<Ascent> ascent{};
  /// The objective, and then the weights that `ascent` raises.
  std::optional<Computation> ascended{};
  std::optional<Squarem> extrapolation{};
  /// For a model with steps of its own: the share of the objective that rounding may cost a cycle.
  std::optional<double> rounding{};
};

class Em::Cycles final : public detail::Method {
 public:
  Cycles(const Programs& programs, const std::vector<Tensor>& data, double tolerance)
      : programs_(programs),
        data_(data),
        tolerance_(tolerance),
        e_step_(programs.e_step.bind(data)) {
    std::vector<Tensor> with_h = data;
    with_h.insert(with_h.end(), e_step_.outputs().begin() + 2, e_step_.outputs().end());
    for (const Program& program : programs.closed_form)
      closed_form_.push_back(program.bind(with_h));
    if (programs.ascent) ascend_ = programs.ascent->bind(with_h);
  }

  void start(const Summary& summary) override {
    const double objective = run_e_step();
    require_finite(objective, summary.epochs() + 1);
    rows_ = e_step_.outputs()[1].item();
    if (summary.stop == Stop::settled && std::abs(objective - summary.loss()) < tolerance_ * rows_)
      verdict_ = Stop::settled;
  }

  std::optional<double> run_epoch(Summary& summary) override {
    const std::optional<Squarem>& squarem = programs_.extrapolation;
    if (squarem) squarem->remember();
    for (Runner& runner : closed_form_) runner.run();
    if (ascend_) ascend_();
    const double before = e_step_.outputs()[0].item();
    double objective = run_e_step();
    if (programs_.rounding &&
        objective < before - *programs_.rounding * (std::abs(before) + rows_)) {
      fail(
          "em: cycle {} lowered the log-likelihood from {:.8g} to {:.8g}, so the M-step or the "
          "expectations do not belong to it; a prior must be in both",
          summary.epochs() + 1, before, objective);
    }
    if (squarem && summary.epochs() % 2 == 1 && std::isfinite(objective))
      objective = extrapolate_from(objective);
    verdict_.reset();
    const bool gains_little =
        summary.epochs() >= 4 &&
        std::abs(objective - *(summary.history.end() - 4)) < tolerance_ * rows_;
    return gains_little ? test_optimality(objective) : objective;
  }

  std::optional<Stop> check_convergence(const Summary& /*summary*/) override { return verdict_; }

 private:
  double run_e_step() {
    e_step_.run();
    return e_step_.outputs()[0].item();
  }

  double extrapolate_from(double objective) {
    programs_.extrapolation->remember();
    const auto evaluate_at = [&](double share) {
      programs_.extrapolation->extrapolate({Tensor::full({}, share, DType::f64)});
      return detail::LinePoint{share, -run_e_step()};
    };
    const detail::LineSearch search{.rounding = 0,
                                    .most_trials = 2,
                                    .shrink = 0.25,
                                    .survives_errors = !programs_.e_step.ranks()};
    const std::optional<detail::LinePoint> found = search(evaluate_at, {0, -objective});
    return found ? -found->loss : objective;
  }

  /// A closed form finds its maximum at any scale, so that it gains little is proof enough. Steps
  /// of ascent may only have been too short. What their test gains is kept.
  double test_optimality(double objective) {
    if (!programs_.ascended) {
      verdict_ = Stop::settled;
      return objective;
    }
    if (!optimality_test_) optimality_test_.emplace(*programs_.ascended, true, data_);
    detail::Snapshot before(programs_.weights);
    before.take();
    const double most_gain = detail::QuasiNewtonSearch::lookahead * tolerance_ * rows_;
    const std::optional<detail::Optimality> found = optimality_test_->run(most_gain);
    verdict_ = found ? found->verdict(most_gain, std::sqrt(tolerance_) * rows_) : Stop::stalled;
    if (const double reached = run_e_step(); reached >= objective) return reached;
    before.restore();
    return run_e_step();
  }

  const Programs& programs_;
  const std::vector<Tensor>& data_;
  double tolerance_;
  double rows_ = 0;
  Runner e_step_;
  std::vector<Runner> closed_form_;
  std::function<void()> ascend_;
  std::optional<detail::OptimalityTest> optimality_test_;
  std::optional<Stop> verdict_;
};

Em::Em(const std::vector<Value>& inputs, const Mixture& mixture, const EmDesign& design,
       std::source_location place) {
  const CallSite site(place);
  const Value objective = mixture.objective();
  if (parameters_of(objective).empty()) fail("em: the mixture has no parameters");
  Programs programs(inputs, {objective, row_count(mixture.log_densities)}, {mixture.posterior()});
  if (design.m_step == MStep::newton) programs.extrapolation = Squarem::of(programs.weights);
  const Inputs rest = programs.add_closed_forms(
      design.closed_form ? design.closed_form(programs.m_inputs.back()) : std::vector<Updates>());
  if (!rest.empty())
    programs.add_ascent(inputs, ascent_for(programs.m_inputs, mixture, design, rest), rest);
  programs_ = std::make_shared<const Programs>(std::move(programs));
}

Em::Em(const std::vector<Value>& inputs, const EmSteps& steps, std::source_location place) {
  const CallSite site(place);
  if (!steps.closed_form && !steps.expected_log_likelihood)
    fail("em: there is no M-step; give a closed_form or an expected_log_likelihood");
  const Value& terms = steps.log_likelihood;
  Programs programs(inputs,
                    {precise_sum(terms), element_count(terms.graph(), terms.shape(), DType::f64)},
                    steps.expectations);
  const Inputs fixed(programs.m_inputs.begin() + std::ssize(inputs), programs.m_inputs.end());
  const Inputs rest = programs.add_closed_forms(steps.closed_form ? steps.closed_form(fixed)
                                                                  : std::vector<Updates>());
  if (programs.weights.empty()) fail("em: the log-likelihood has no parameters");
  if (!rest.empty()) {
    if (!steps.expected_log_likelihood) {
      fail(
          "em: no closed form updates {}; add one, or an expected_log_likelihood, or make it a "
          "state",
          rest[0].label());
    }
    const Value q = precise_sum(steps.expected_log_likelihood(fixed));
    programs.add_ascent(
        inputs, Ascent::by_newton(programs.m_inputs, q, rest, conjugate_gradient_iterations), rest);
  }
  programs.rounding = terms.dtype() == DType::f32 ? 1e-4 : 1e-9;
  // A closed form may keep a constraint, such as a sum of 1, that extrapolation would break.
  if (!steps.closed_form) programs.extrapolation = Squarem::of(programs.weights);
  programs_ = std::make_shared<const Programs>(std::move(programs));
}

Summary Em::fit(const std::vector<Tensor>& data, const EmOptions& options) const {
  Cycles method(*programs_, data, options.tolerance);
  return train(method,
               {.program = programs_->e_step,
                .variables = programs_->weights,
                .data = data,
                .maximizes = true,
                .is_monotonic = true},
               {options.cycles, options});
}

}  // namespace weft
