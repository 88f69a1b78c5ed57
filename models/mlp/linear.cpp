#include <weft/models/layers/dense.hpp>
#include <weft/models/mlp/head.hpp>
#include <weft/models/mlp/linear.hpp>

namespace weft {
namespace {

Value network(const Value& x, const Head& head) {
  require_model_size(static_cast<double>(x.shape()[1] * head.units()), "--ignore some columns");
  return dense(x, head.units(), "output", {.weight = init::zeros()});
}

}  // namespace

Linear::Linear(const Options& options, DataOptions data)
    : Model(std::move(data), options.seed), options_(options) {}

Learned Linear::train(const Training& training) const {
  const Head head(training.schema, {});
  return descend([&](const Value& x, const Value& y) { return head.losses(network(x, head), y); },
                 options_.descent, training);
}

Outputs Linear::build(const Trained& trained, const Value& x, const Value& /*y*/) const {
  const Head head(trained.schema, {});
  const Value net = network(x, head);
  write_variables(x.graph(), trained.tensors);
  return head.outputs(net);
}

std::vector<LinearFunction> Linear::coefficients() const { return output_functions(trained()); }

std::string Linear::describe_learned(const Trained& trained) const {
  return describe_output_functions(trained);
}

std::vector<LinearFunction> output_functions(const Trained& trained) {
  const Schema& schema = trained.schema;
  const Tensor& biases = trained["output.bias"];
  std::vector<LinearFunction> functions;
  for (Index unit = 0; unit < biases.size(); ++unit) {
    functions.push_back(in_table_units(column_of(trained["output.weight"], biases, unit), schema,
                                       schema.has_labels() ? Field() : schema.targets.at(unit)));
  }
  return functions;
}

std::string describe_output_functions(const Trained& trained) {
  const Schema& schema = trained.schema;
  const std::vector<LinearFunction> functions = output_functions(trained);
  std::vector<std::string> titles;
  for (Index i = schema.outputs() - std::ssize(functions); i < schema.outputs(); ++i) {
    titles.push_back(schema.has_labels() ? schema.labels()[i] : schema.targets[i].name);
  }
  return "coefficients, in the table's units\n" + coefficient_table(schema, titles, functions);
}

}  // namespace weft
