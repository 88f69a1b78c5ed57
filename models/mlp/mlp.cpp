#include <weft/models/layers/dense.hpp>
#include <weft/models/mlp/mlp.hpp>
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
  std::vector<Setting> settings = descent_settings(options_.descent);
  settings.emplace_back("hidden", options_.hidden, whole_numbers(1, 100'000));
  settings.emplace_back("activation", options_.activation,
                        one_of<Activation>({"relu", "tanh", "sigmoid"}));
  settings.emplace_back("loss", options_.loss, one_of<Loss>({"cross-entropy", "squared"}));
  settings.emplace_back("init", options_.init, one_of<WeightStart>({"glorot", "small"}));
  return settings;
}

double Mlp::count_parameters(Index inputs, const Head& head) const {
  double count = 0;
  for (const Index units : options_.hidden)
    count += static_cast<double>((std::exchange(inputs, units) + 1) * units);
  return count + static_cast<double>((inputs + 1) * head.units());
}

Value Mlp::network(const Value& x, const Head& head) const {
  require_model_size(count_parameters(x.shape()[1], head), "ask for fewer --hidden units");
  const Initializer small = init::uniform(-0.05, 0.05);
  const DenseOptions start =
      options_.init == WeightStart::small ? DenseOptions{small, small} : DenseOptions{};
  Value h = x;
  for (std::size_t i = 0; i < options_.hidden.size(); ++i) {
    h = activate(options_.activation,
                 dense(h, options_.hidden[i], fmt::format("hidden{}", i + 1), start));
  }
  return dense(h, head.units(), "output", start);
}

Learned Mlp::train(const Training& training) const {
  const Head head(training.schema, options_.loss);
  return descend([&](const Value& x, const Value& y) { return head.losses(network(x, head), y); },
                 options_.descent, training);
}

Outputs Mlp::build(const Trained& trained, const Value& x, const Value& /*y*/) const {
  const Head head(trained.schema, options_.loss);
  const Value net = network(x, head);
  write_variables(x.graph(), trained.tensors);
  return head.outputs(net);
}

std::string Mlp::describe_learned(const Trained& trained) const {
  const Head head(trained.schema, options_.loss);
  std::string layers = std::to_string(trained.schema.width());
  for (const Index units : options_.hidden) layers += fmt::format("-{}", units);
  return fmt::format("network {}-{}, with {} parameters\n", layers, head.units(),
                     count_parameters(trained.schema.width(), head));
}

}  // namespace weft
