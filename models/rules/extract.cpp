#include <weft/io/text/option_names.hpp>
#include <weft/models/neurons/neurons.hpp>
#include <weft/models/prepare/units.hpp>
#include <weft/models/rules/extract.hpp>
#include <weft/models/rules/kbann.hpp>
#include <weft/models/rules/rule_network.hpp>

namespace weft {
namespace {

WeightedRules rules_of_neurons(const Trained& trained) {
  const Schema& schema = trained.schema;
  WeightedRules rules{schema};
  for (const Field& field : schema.inputs) {
    for (Index i = 0; i < field.width(); ++i) {
      rules.conditions.push_back(
          {std::ssize(rules.conditions), field.is_categorical() ? 0.5 : field.mean});
      rules.graded.push_back(!field.is_categorical());
    }
  }
  const Index units = trained["output.bias"].size();
  for (Index label = schema.outputs() - units; label < schema.outputs(); ++label) {
    auto [weights, bias] =
        column_of(trained["output.weight"], trained["output.bias"], std::ssize(rules.units));
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if (rules.graded[i]) continue;
      // For an input c of 0 or 1 and its truth t = 2c - 1:  w c = (w / 2) t + w / 2.
      weights[i] /= 2;
      bias += weights[i];
    }
    rules.units.push_back({class_conclusion(schema, label), std::move(weights), bias});
    rules.classes.push_back(label);
  }
  return rules;
}

}  // namespace

WeightedRules extract_rules(const Model& model) {
  if (const auto* network = dynamic_cast<const RuleNetwork*>(&model))
    return network->weighted_rules();
  const Tensors& tensors = model.trained().tensors;
  const bool one_layer = tensors.contains("output.weight") && !tensors.contains("hidden1.weight") &&
                         !tensors.contains("retina.levels");
  if (one_layer && model.schema().task == Task::classify) {
    WeightedRules rules = rules_of_neurons(model.trained());
    rules.holds_at_zero =
        rules.classes.size() == 1 && dynamic_cast<const NeuronModel*>(&model) != nullptr;
    return rules;
  }
  fail(
      "rules can be read from a model made with {}, or from a linear, adaline, perceptron or hebb "
      "model that classifies",
      option_spelled("RuleNetwork", "--rules"));
}

}  // namespace weft
