#include <weft/models/interface/refusals.hpp>
#include <weft/models/layers/dense.hpp>
#include <weft/models/mlp/linear.hpp>
#include <weft/models/mlp/output_layer.hpp>

namespace weft {
namespace {

Value network(const Value& x, const OutputLayer& output) {
  require_model_size(static_cast<double>(x.shape()[1] * output.units()), fewer_columns());
  return dense(x, output.units(), "output", {.weight = init::zeros()});
}

}  // namespace

Linear::Linear(const Options& options, DataOptions data)
    : Model(std::move(data), options.seed), options_(options) {}

Learned Linear::train(const Training& training) const {
  const OutputLayer output(training.schema, {});
  return descend(
      [&](const Value& x, const Value& y) { return output.losses(network(x, output), y); },
      options_.descent, training);
}

Outputs Linear::build(const Trained& trained, const Value& x, const Value& /*y*/) const {
  const OutputLayer output(trained.schema, {});
  const Value net = network(x, output);
  write_variables(x.graph(), trained.tensors);
  return output.outputs(net);
}

std::vector<LinearFunction> Linear::coefficients() const { return output_functions(trained()); }

std::string Linear::describe_learned(const Trained& trained) const {
  return describe_output_functions(trained);
}

}  // namespace weft
