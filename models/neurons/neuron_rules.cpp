#include <weft/graph/call_site.hpp>
#include <weft/models/neurons/association_units.hpp>
#include <weft/models/neurons/neuron_rules.hpp>
#include <weft/ops/ops.hpp>

namespace weft {
namespace {

constexpr Index links_per_unit = 5;

/// w += delta x, with a bias input of 1.
Updates learn(const Neurons& neurons, const Value& deltas) {
  const Dense& layer = neurons.layer;
  return {{layer.weight, layer.weight + matmul(transpose(neurons.x), deltas)},
          {layer.bias, layer.bias + sum(deltas, 0)}};
}

}  // namespace

Value step_function(const Traced& x) {
  const CallSite site(x.place);
  return x >= 0;
}

Value threshold_unit(const std::vector<Value>& inputs, const std::vector<double>& weights,
                     double threshold, std::source_location place) {
  const CallSite site(place);
  if (inputs.empty() || inputs.size() != weights.size()) {
    fail("threshold_unit: there are {} inputs and {} weights", inputs.size(), weights.size());
  }
  Value total = weights[0] * inputs[0];
  for (std::size_t i = 1; i < inputs.size(); ++i) total = total + weights[i] * inputs[i];
  return total >= threshold;
}

Updates Neurons::hebb(const Operand& rate) const {
  const CallSite site(rate.place);
  return learn(*this, rate * y);
}

Updates Neurons::adaline(const Operand& rate) const {
  const CallSite site(rate.place);
  return learn(*this, rate * (y - layer(x)));
}

Updates Neurons::perceptron(const Operand& rate) const {
  const CallSite site(rate.place);
  return learn(*this, rate * (y - decisions()));
}

Value Neurons::decisions(std::source_location place) const {
  const CallSite site(place);
  const Index units = y.shape()[1];
  return 2 * (units == 1 ? step_function(layer(x)) : one_hot(argmax(layer(x), 1), units)) - 1;
}

AssociationUnits AssociationUnits::random(Index retina, Index units, Random random) {
  AssociationUnits layer{Tensor::zeros({links_per_unit, units}, DType::i32),
                         Tensor::zeros({links_per_unit, units})};
  for (std::int32_t& source : layer.sources.elements<std::int32_t>())
    source = static_cast<std::int32_t>(random.below(retina));
  for (float& sign : layer.signs.elements<float>()) sign = random.below(2) == 0 ? -1 : 1;
  return layer;
}

Value AssociationUnits::operator()(const Value& retina) const {
  Graph graph = retina.graph();
  const Value links =
      gather(transpose(retina), graph.constant(sources)) * expand_dims(graph.constant(signs), 2);
  return transpose(sum(links, 0) > 0.5);
}

}  // namespace weft
