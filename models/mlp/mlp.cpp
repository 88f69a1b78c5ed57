#include <weft/io/text/option_names.hpp>
#include <weft/models/interface/refusals.hpp>
#include <weft/models/layers/dense.hpp>
#include <weft/models/mlp/mlp.hpp>
#include <weft/models/mlp/output_layer.hpp>
#include <weft/ops/ops.hpp>

namespace weft {
namespace {

Value activate(Activation activation, const Value& x) {
  switch (activation) {
    case Activation::relu: return relu(x);
    case Activation::tanh: return tanh(x);
    default: return sigmoid(x);
  }
}

double count_parameters(const MlpOptions& options, Index inputs, const OutputLayer& output) {
  double count = 0;
  for (const Index units : options.hidden) {
    count += static_cast<double>((inputs + 1) * units);
    inputs = units;
  }
  return count + static_cast<double>((inputs + 1) * output.units());
}

Value multilayer_network(const MlpOptions& options, const Value& x, const OutputLayer& output) {
  require_model_size(count_parameters(options, x.shape()[1], output),
                     fmt::format("ask for fewer {} units", option("hidden")));
  const Initializer small = init::uniform(-0.05, 0.05);
  const DenseOptions start =
      options.init == WeightStart::small ? DenseOptions{small, small} : DenseOptions{};
  Value h = x;
  for (std::size_t i = 0; i < options.hidden.size(); ++i) {
    h = activate(options.activation,
                 dense(h, options.hidden[i], fmt::format("hidden{}", i + 1), start));
  }
  return dense(h, output.units(), "output", start);
}

}  // namespace

MlpOptions MlpOptions::textbook(std::vector<Index> hidden, double rate) {
  return {.hidden = std::move(hidden),
          .activation = Activation::sigmoid,
          .loss = Loss::squared,
          .init = WeightStart::small,
          .descent = {.optimizer = Optimizer::sgd,
                      .batch = 1,
                      .rate = rate,
                      .schedule = RateSchedule::constant}};
}

Mlp::Mlp(Options options, DataOptions data)
    : Model(std::move(data), options.seed), options_(std::move(options)) {}

std::vector<Setting> Mlp::own_settings() {
  return descent_settings(
      options_.descent,
      {{"hidden", options_.hidden, whole_numbers(1, 100'000),
        "The sizes of the hidden layers, or none"},
       {"activation", options_.activation, one_of<Activation>({"relu", "tanh", "sigmoid"}),
        "The function of the hidden units"},
       {"loss", options_.loss, one_of<Loss>({"cross-entropy", "squared"}),
        "What is minimised (cross-entropy for classes)"},
       {"init", options_.init, one_of<WeightStart>({"glorot", "small"}), "The first weights"}});
}

Learned Mlp::train(const Training& training) const {
  const OutputLayer output(training.schema, options_.loss);
  return descend(
      [&](const Value& x, const Value& y) {
        return output.losses(multilayer_network(options_, x, output), y);
      },
      options_.descent, training);
}

Outputs Mlp::build(const Trained& trained, const Value& x, const Value& /*y*/) const {
  const OutputLayer output(trained.schema, options_.loss);
  const Value net = multilayer_network(options_, x, output);
  write_variables(x.graph(), trained.tensors);
  return output.outputs(net);
}

std::string Mlp::describe_learned(const Trained& trained) const {
  const OutputLayer output(trained.schema, options_.loss);
  std::string layers = std::to_string(trained.schema.width());
  for (const Index units : options_.hidden) layers += fmt::format("-{}", units);
  return fmt::format("network {}-{}, with {} parameters\n", layers, output.units(),
                     count_parameters(options_, trained.schema.width(), output));
}

}  // namespace weft
