#include <weft/graph/call_site.hpp>
#include <weft/models/layers/dense.hpp>
#include <weft/models/layers/regularization.hpp>
#include <weft/models/layers/support.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/variants.hpp>

namespace weft {

Value dropout(const Traced& x, double rate) {
  const CallSite site(x.place);
  if (!(rate >= 0 && rate < 1)) fail("dropout: the rate must be from 0 up to 1, not {}", rate);
  if (rate == 0) return identity(x);
  Graph graph = x.graph();
  const Value survives = training_noise_for(x) > rate;
  return where(graph.training(), keep(x, survives) * (1 / (1 - rate)), x);
}

Value layer_norm(const Traced& x, const std::string& name, double epsilon) {
  const CallSite site(x.place);
  Graph graph = x.graph();
  const Shape shape{feature_count("layer_norm", x)};
  const std::string stem = layer_name(graph, name, "layer_norm");
  const Value gain = graph.parameter(stem + ".gain", shape, init::constant(1));
  const Value bias = graph.parameter(stem + ".bias", shape, init::zeros());
  const Value centred = deviations(x, -1);
  return centred / sqrt(mean(square(centred), -1, true) + epsilon) * gain + bias;
}

}  // namespace weft
