#include <weft/autodiff/grad.hpp>
#include <weft/io/text/grid.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/words.hpp>
#include <weft/models/interface/common_settings.hpp>
#include <weft/models/interface/refusals.hpp>
#include <weft/models/mixture/components.hpp>
#include <weft/models/mixture/em.hpp>
#include <weft/models/mixture/linear_experts.hpp>
#include <weft/models/mixture/moe.hpp>
#include <weft/models/prepare/units.hpp>
#include <weft/models/training/lbfgs.hpp>
#include <weft/models/training/optimizers.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/variants.hpp>

#include <cmath>

namespace weft {
namespace {

/// An expert's deviation is at least a hundredth of the target's.
constexpr double variance_floor = 1e-4;
/// With more inputs than this, conjugate gradients are cheaper than solving.
constexpr Index most_inputs_to_solve = 256;

void require_sensible(const std::vector<Index>& branching) {
  double experts = 1;
  for (const Index fan_out : branching) experts *= static_cast<double>(fan_out);
  if (branching.empty() || experts > 4096)
    throw SettingError(option("experts") + " must give from 1 to 4096 experts in all");
}

Summary fit_by_em(const MoeOptions& options, const Training& training,
                  const std::vector<Value>& inputs, const LinearExperts& net) {
  EmDesign design{.m_step = options.fit == MoeFit::em ? MStep::newton : MStep::gradient,
                  .rate = options.rate.value_or(1),
                  .rows_behind = [&](const Value& parameter, const Value& h) {
                    return net.rows_behind(parameter, h);
                  }};
  if (!net.variances.empty() && options.fit == MoeFit::em) {
    design.closed_form = [&](const Value& h) {
      std::vector<Updates> steps = net.least_squares(h, options.l2);
      if (training.schema.width() > most_inputs_to_solve) steps.erase(steps.begin());
      return steps;
    };
  }
  const Em em(inputs, net.mixture(options.l2), design);
  const bool by_newton = options.fit == MoeFit::em;
  const double tolerance = EmOptions().tolerance / (by_newton ? 1 : 10);
  return em.fit({training.data.x, training.data.y},
                {.cycles = options.epochs.value_or(by_newton ? 200 : 5000),
                 .tolerance = options.epochs ? 0 : tolerance,
                 .on_epoch = training.control.on_epoch,
                 .interrupt = training.control.interrupt,
                 .resume = training.resume(net.x.graph())});
}

/// Minimises minus the objective over the number of rows.
Summary fit_directly(const MoeOptions& options, const Training& training,
                     const std::vector<Value>& inputs, const LinearExperts& net) {
  const Mixture mixture = net.mixture(options.l2);
  Value loss = -precise_sum(mixture.log_likelihood()) / cast(row_count(net.x), DType::f64);
  if (!mixture.penalty.empty())
    loss = loss + mixture.penalty / static_cast<double>(training.data.rows());
  if (options.fit == MoeFit::lbfgs) {
    const Lbfgs lbfgs(inputs, loss);
    return lbfgs.fit({training.data.x, training.data.y},
                     {.iterations = options.epochs.value_or(2000),
                      .tolerance = options.epochs ? 0 : 1e-5,
                      .on_epoch = training.control.on_epoch,
                      .interrupt = training.control.interrupt,
                      .resume = training.resume(loss.graph())});
  }
  // A Gaussian's gradient grows as its variance shrinks, so a step is kept within bounds.
  const Index epochs = options.epochs.value_or(100);
  const std::vector<Value> weights = parameters_of(loss);
  const std::vector<Value> gradients =
      net.variances.empty() ? grad(loss, weights) : clip_by_norm(grad(loss, weights), 10);
  const Sgd sgd{options.rate.value_or(0.02), linear_decay(training.steps(epochs, 1))};
  return training.fit(loss.graph(), compile(inputs, {loss}, sgd.update(weights, gradients)),
                      {.epochs = epochs, .batch_size = 1});
}

/// An expert at the variance floor that has few more rows than weights has only memorised them.
Index count_collapsed(const Attempt& attempt, Index rows, Index weights) {
  const Tensor& logs = attempt.tensors.at("log_variances");
  const Tensor& floors = attempt.tensors.at("variance_floors");
  Index collapsed = 0;
  for (Index i = 0; i < logs.size(); ++i) {
    const double owned =
        attempt.tensors.at("shares").at(i / floors.size()) * static_cast<double>(rows);
    const bool at_floor = std::exp(logs.at(i)) < 1.01 * floors.at(i % floors.size());
    const bool has_few_rows = owned >= 0.5 && owned < static_cast<double>(5 * weights);
    if (at_floor && has_few_rows) ++collapsed;
  }
  return collapsed;
}

Attempt attempt_fit(const MoeOptions& options, const Training& training, const Tensor& spreads) {
  const bool gaussian = training.schema.task == Task::regress;
  Graph graph(gaussian ? DType::f64 : DType::f32, training.seed);
  const std::vector<Value> inputs{training.x(graph), training.y(graph)};
  Tensor floors = spreads.clone();
  for (double& floor : floors.elements<double>()) floor *= variance_floor;
  const LinearExperts net(inputs[0], inputs[1], training.schema, options.experts, floors);
  if (gaussian)
    graph.write(
        net.log_variances,
        compile({}, {broadcast_to(log(graph.constant(spreads)), net.variances.shape())})()[0]);

  const bool by_em = options.fit == MoeFit::em || options.fit == MoeFit::em_step;
  Summary summary = (by_em ? fit_by_em : fit_directly)(options, training, inputs, net);
  Attempt attempt =
      conclude(training, inputs, net.mixture(options.l2), std::move(summary), "expert");
  const Index collapsed =
      gaussian ? count_collapsed(attempt, training.data.rows(), net.x.shape()[1]) : 0;
  if (collapsed > 0) {
    attempt.merit -= 1e6 * static_cast<double>(collapsed);
    training.notices.emplace_back(fmt::format(
        "an expert fits its few rows exactly, and its variance is held at a floor; try fewer {}",
        option("experts")));
  }
  return attempt;
}

LinearFunction column_with_bias(const Tensor& weights, Index column) {
  const Index inputs = weights.shape()[0] - 1;
  return column_of(weights.rows(0, inputs), weights.rows(inputs, inputs + 1), column);
}

}  // namespace

Moe::Moe(Options options, DataOptions data)
    : Model(std::move(data), options.seed), options_(std::move(options)) {}

std::vector<Setting> Moe::own_settings() {
  return {
      {"experts", options_.experts, whole_numbers(1, 4096), "How many experts; 2,3 is a hierarchy"},
      {"fit", options_.fit, one_of<MoeFit>({"em", "em-step", "ascent", "lbfgs"}),
       "How the likelihood is raised"},
      number_of_restarts(options_.restarts),
      exact_epochs(options_.epochs),
      learning_rate(options_.rate),
      {"l2", options_.l2, real_number(0), "Subtracts X/2 |w|^2 from the summed log-likelihood"}};
}

Learned Moe::train(const Training& training) const {
  require_sensible(options_.experts);
  const bool has_rate = options_.fit == MoeFit::em_step || options_.fit == MoeFit::ascent;
  refuse_unused(options_.rate && !has_rate, "rate", "this way to " + option("fit"));
  const Tensor spreads = training.schema.task == Task::regress
                             ? column_variances(training.data.y, training.data.shard)
                             : Tensor::zeros({0}, DType::f64);
  Learned learned = best_of_restarts(options_.restarts, training, [&](const Training& one) {
    return attempt_fit(options_, one, spreads);
  });

  const auto rows = static_cast<double>(training.data.rows());
  const double scale = options_.fit == MoeFit::em || options_.fit == MoeFit::em_step ? 1 : -rows;
  for (double& objective : learned.summary.history)
    objective = scale * objective + rows * log_jacobian(training.schema.targets);
  return learned;
}

Outputs Moe::build(const Trained& trained, const Value& x, const Value& y) const {
  require_sensible(options_.experts);
  const Schema& schema = trained.schema;
  const LinearExperts net(x, y, schema, options_.experts,
                          Tensor::zeros({schema.outputs()}, DType::f64));
  write_variables(x.graph(), trained.tensors);
  Mixture mixture = net.mixture(0);
  mixture.gate_logits = without_dropped(mixture.gate_logits, trained);
  const Value gate = softmax(mixture.gate_logits);

  Outputs outputs{.measures = {{"log_likelihood",
                                mixture.log_likelihood() + log_jacobian(schema.targets), true}},
                  .details = {{numbered("gate_", net.experts), gate},
                              {numbered("posterior_", net.experts), mixture.posterior()}}};
  if (net.variances.empty()) {
    outputs.log_probabilities =
        logsumexp(expand_dims(log_softmax(mixture.gate_logits), 2) + log_softmax(net.outputs), 1);
    outputs.prediction = argmax(outputs.log_probabilities, 1);
    return outputs;
  }
  const Value average = sum(expand_dims(gate, 2) * net.outputs, 1, true);
  const Value spread =
      sum(expand_dims(gate, 2) * (net.variances + square(net.outputs - average)), 1);
  outputs.prediction = cast(squeeze(average, 1), DType::f32);
  for (Index i = 0; i < schema.outputs(); ++i) {
    const Field& target = schema.targets[i];
    outputs.details.push_back(
        {{schema.outputs() > 1 ? "variance_" + target.name : "variance"},
         slice(spread, 1, i, i + 1) * (target.factor > 0 ? std::pow(target.factor, -2) : 0)});
  }
  return outputs;
}

std::map<std::string, double> Moe::facts() const {
  const Schema& columns = schema();
  const Tensor& dropped = trained()["dropped"];
  double experts = 0;
  for (Index i = 0; i < dropped.size(); ++i) experts += 1 - dropped.at(i);
  const auto inputs = static_cast<double>(columns.width() + 1);
  const auto outputs = static_cast<double>(columns.outputs());
  const double each = columns.has_labels() ? inputs * (outputs - 1) : (inputs + 1) * outputs;
  return {{"bic",
           bic(trained(), experts * each + (experts - 1) * inputs, log_jacobian(columns.targets))}};
}

std::vector<LinearFunction> Moe::coefficients(Index expert) const {
  if (expert < 0 || expert >= trained()["shares"].size()) fail("there is no expert {}", expert);
  std::vector<LinearFunction> functions;
  for (Index i = 0; i < schema().outputs(); ++i) {
    functions.push_back(
        in_table_units(column_with_bias(trained()["experts"], expert * schema().outputs() + i),
                       schema(), schema().has_labels() ? Field() : schema().targets[i]));
  }
  return functions;
}

std::string Moe::describe_learned(const Trained& trained) const {
  const Schema& columns = trained.schema;
  std::string text =
      fmt::format("BIC {}; coefficients are in the table's units\n", rounded(facts()["bic"], 7));
  for (std::size_t level = 0; level < options_.experts.size(); ++level) {
    const Tensor& weights = trained[fmt::format("gate{}", level)];
    std::vector<LinearFunction> logits(weights.shape()[1]);
    for (Index i = 0; i < std::ssize(logits); ++i)
      logits[i] = in_table_units(column_with_bias(weights, i), columns);
    text += fmt::format("\nlogits of the gates at level {}\n{}", level,
                        coefficient_table(columns, numbered("to ", std::ssize(logits)), logits));
  }
  for (Index expert = 0; expert < trained["shares"].size(); ++expert) {
    text +=
        fmt::format("\nexpert {}: {:.1f}% of the rows", expert, 100 * trained["shares"].at(expert));
    std::vector<std::string> titles =
        columns.has_labels() ? columns.labels() : std::vector<std::string>();
    for (Index i = 0; i < columns.outputs() && !columns.has_labels(); ++i) {
      const Field& target = columns.targets[i];
      const double variance =
          std::max(std::exp(trained["log_variances"].at(expert * columns.outputs() + i)),
                   trained["variance_floors"].at(i));
      text += fmt::format(", deviation {} in {}",
                          rounded(target.unscaled(std::sqrt(variance)) - target.centre),
                          in_quotes(target.name));
      titles.push_back(target.name);
    }
    text += trained["dropped"].at(expert) != 0
                ? "; dropped\n"
                : "\n" + coefficient_table(columns, titles, coefficients(expert));
  }
  return text;
}

}  // namespace weft
