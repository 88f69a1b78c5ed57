#include <weft/io/text/option_names.hpp>
#include <weft/models/mlp/output_layer.hpp>
#include <weft/ops/ops.hpp>

namespace weft {

OutputLayer::OutputLayer(const Schema& schema, std::optional<Loss> loss)
    : outputs_(schema.outputs()),
      classes_(schema.has_labels() ? outputs_ : 0),
      squared_(loss == Loss::squared) {
  if (classes_ == 0 && loss == Loss::cross_entropy)
    throw SettingError(option_spelled("loss = cross_entropy", "--loss cross-entropy") +
                       " needs classes, but the target is numbers");
}

/// Sigmoid outputs become probabilities by being divided by their sum.
Value OutputLayer::logits(const Value& net) const {
  if (classes_ == 2) return pad(net, 1, 1, 0);
  return squared_ ? -softplus(-net) : net;
}

RowLosses OutputLayer::losses(const Value& net, const Value& y) const {
  if (classes_ == 0) {
    const Value error = sum(squared_error(net, y), 1);
    return {0.5 * error, error};
  }
  const Value target = one_hot(y, classes_);
  const Value error = sum(squared_error(softmax(logits(net)), target), 1);
  if (!squared_) return {cross_entropy(logits(net), y), error};
  return {0.5 * sum(squared_error(sigmoid(net), slice(target, 1, classes_ - units(), classes_)), 1),
          error};
}

Outputs OutputLayer::outputs(const Value& net) const {
  if (classes_ == 0) return {.prediction = net};
  return {.prediction = argmax(logits(net), 1), .log_probabilities = log_softmax(logits(net))};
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
