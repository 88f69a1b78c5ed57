#include <weft/io/text/option_names.hpp>
#include <weft/models/interface/common_settings.hpp>
#include <weft/models/interface/refusals.hpp>
#include <weft/models/mlp/linear.hpp>
#include <weft/models/mlp/output_layer.hpp>
#include <weft/models/neurons/association_units.hpp>
#include <weft/models/neurons/neuron_rules.hpp>
#include <weft/models/neurons/neurons.hpp>
#include <weft/models/prepare/strata.hpp>
#include <weft/models/training/schedule.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/variants.hpp>

namespace weft {
namespace {

using detail::NeuronRule;

/// The retina has a cell for each feature being above each of this many of its quantiles.
constexpr Index cells_per_feature = 16;

Tensors fixed_layers(const Training& training, Index units) {
  const Tensor levels = column_quantiles(training.data.x, cells_per_feature);
  const AssociationUnits layer =
      AssociationUnits::random(levels.size(), units, Random(training.seed).split("links"));
  return {{"retina.levels", levels},
          {"association.sources", layer.sources},
          {"association.signs", layer.signs}};
}

Value through_fixed_layers(const Value& x, const Tensors& tensors) {
  const Trained fixed{.tensors = tensors};
  const Value retina = expand_dims(x, 1) > x.graph().constant(fixed["retina.levels"]);
  return AssociationUnits{fixed["association.sources"],
                          fixed["association.signs"]}(reshape(retina, {batch, -1}));
}

Value signed_targets(const Value& y, const Schema& schema) {
  if (!schema.has_labels()) return y;
  const Value signs = 2 * one_hot(y, schema.outputs()) - 1;
  return schema.outputs() == 2 ? slice(signs, 1, 1, 2) : signs;
}

/// No step overshoots if rate * sum |x|^2 over its rows is at most 1.
double safe_rate(const Training& training, Index batch_size) {
  const Value x = training.x(Graph());
  const Value lengths = sum(square(x), 1) + 1;
  const Value bound = batch_size == 0
                          ? sum(lengths)
                          : minimum(sum(lengths), max(lengths) + (batch_size - 1) * mean(lengths));
  return 1 / compile({x}, {bound})({training.data.x})[0].item();
}

/// Running means of the layer's variables after each step.
Updates averaged(const Updates& updates) {
  Graph graph = updates[0].variable.graph();
  const Value share = cast(1 / (step_counter(graph, "step") + 1), DType::f32);
  Updates means;
  for (const auto& [variable, next] : updates) {
    const Value mean = graph.state("mean." + variable.label(), Tensor::zeros(variable.shape()));
    means.push_back({mean, mean + share * (next - mean)});
  }
  return means;
}

struct TrainingSetup {
  Value loss;
  Updates updates;
  FitOptions plan;
};

Value error_rate(const Neurons& neurons) {
  return mean(max(abs(neurons.y - neurons.decisions()), 1)) / 2;
}

TrainingSetup hebb_setup(const Neurons& neurons, const NeuronOptions& options,
                         const Training& training) {
  return {error_rate(neurons),
          neurons.hebb(options.rate.value_or(1 / static_cast<double>(training.data.rows()))),
          {.epochs = options.epochs.value_or(1), .batch_size = options.batch.value_or(1)}};
}

TrainingSetup adaline_setup(const Neurons& neurons, const NeuronOptions& options,
                            const Training& training) {
  Graph graph = neurons.x.graph();
  const Index batch_size = options.batch.value_or(1);
  const Index steps = training.steps(1, batch_size);
  const Index epochs = options.epochs.value_or(std::max<Index>(100, 20'000 / steps));
  Value rate = graph.constant(options.rate ? *options.rate
                                           : safe_rate(training, steps == 1 ? 0 : batch_size));
  if (!options.rate && steps > 1)
    rate = rate * cast_like(linear_decay(epochs * steps)(step_counter(graph, "step")), rate);
  return {0.5 * mean(sum(squared_error(neurons.layer(neurons.x), neurons.y), 1)),
          neurons.adaline(rate),
          {.epochs = epochs,
           .batch_size = batch_size,
           .tolerance = steps == 1 && !options.epochs ? 1e-7 : 0}};
}

TrainingSetup perceptron_setup(const Neurons& neurons, const NeuronOptions& options,
                               bool three_levels) {
  Updates updates = neurons.perceptron(options.rate.value_or(0.5));
  updates += averaged(updates);
  return {error_rate(neurons),
          updates,
          {.epochs = options.epochs.value_or(three_levels ? 20 : 100),
           .batch_size = options.batch.value_or(three_levels ? 32 : 1),
           .goal = options.epochs ? std::nullopt : std::optional(0.0)}};
}

}  // namespace

NeuronModel::NeuronModel(NeuronRule rule, const Options& options, DataOptions data)
    : Model(std::move(data), options.seed), rule_(rule), options_(options) {}

std::string NeuronModel::kind() const {
  switch (rule_) {
    case NeuronRule::hebb: return "hebb";
    case NeuronRule::adaline: return "adaline";
    case NeuronRule::perceptron: return "perceptron";
    case NeuronRule::rosenblatt: return "rosenblatt";
  }
  fail("the neuron rule {} is unknown", static_cast<int>(rule_));
}

std::vector<Task> NeuronModel::tasks() const {
  return rule_ == NeuronRule::adaline ? std::vector{Task::classify, Task::regress}
                                      : std::vector{Task::classify};
}

std::vector<Setting> NeuronModel::own_settings() {
  std::vector<Setting> settings{exact_epochs(options_.epochs), rows_in_a_step(options_.batch),
                                learning_rate(options_.rate)};
  if (rule_ == NeuronRule::rosenblatt)
    settings.emplace_back("units", options_.units, whole_number(1, 1'000'000),
                          "Fixed random units");
  return settings;
}

Learned NeuronModel::train(const Training& training) const {
  Graph graph(DType::f32, training.seed);
  const std::vector<Value> inputs{training.x(graph), training.y(graph)};
  const bool three_levels = rule_ == NeuronRule::rosenblatt;
  Tensors tensors;
  if (three_levels)
    tensors = training.earlier != nullptr ? training.earlier->tensors
                                          : fixed_layers(training, options_.units);
  const Value x = three_levels ? through_fixed_layers(inputs[0], tensors) : inputs[0];
  const Value y = signed_targets(inputs[1], training.schema);
  require_model_size(static_cast<double>(x.shape()[1] * y.shape()[1]),
                     fmt::format("use fewer {} or columns", option("units")));
  const Neurons neurons{Dense(graph, x.shape()[1], y.shape()[1], "live", {.weight = init::zeros()}),
                        x, y};

  const TrainingSetup setup = [&] {
    if (rule_ == NeuronRule::hebb) return hebb_setup(neurons, options_, training);
    if (rule_ == NeuronRule::adaline) return adaline_setup(neurons, options_, training);
    return perceptron_setup(neurons, options_, three_levels);
  }();
  Summary summary = training.fit(graph, compile(inputs, {setup.loss}, setup.updates), setup.plan);

  for (auto& [name, tensor] : read_variables(graph)) tensors[name] = std::move(tensor);
  // A perceptron that still makes mistakes predicts with its averaged weights.
  const bool is_perceptron = rule_ == NeuronRule::perceptron || three_levels;
  const std::string source = is_perceptron && summary.loss() != 0 ? "mean.live" : "live";
  for (const char* part : {".weight", ".bias"})
    tensors[std::string("output") + part] = tensors.at(source + part);
  return {std::move(tensors), std::move(summary)};
}

Outputs NeuronModel::build(const Trained& trained, const Value& x, const Value& /*y*/) const {
  Graph graph = x.graph();
  const Value seen = rule_ == NeuronRule::rosenblatt ? through_fixed_layers(x, trained.tensors) : x;
  const Index units =
      trained.schema.has_labels() && trained.schema.outputs() == 2 ? 1 : trained.schema.outputs();
  const Value net = reshape(matmul(seen, graph.constant(trained["output.weight"])) +
                                graph.constant(trained["output.bias"]),
                            {batch, units});
  if (!trained.schema.has_labels()) return {.prediction = net};
  return {.prediction = units == 1 ? unchecked_cast(step_function(squeeze(net, 1)), DType::i32)
                                   : argmax(net, 1)};
}

std::vector<LinearFunction> NeuronModel::coefficients() const {
  if (rule_ == NeuronRule::rosenblatt)
    fail("Rosenblatt's machine is not linear in the table's columns");
  return output_functions(trained());
}

std::string NeuronModel::describe_learned(const Trained& trained) const {
  if (rule_ != NeuronRule::rosenblatt) return describe_output_functions(trained);
  return fmt::format("a retina of {} cells, and {} fixed units\n", trained["retina.levels"].size(),
                     options_.units);
}

}  // namespace weft
