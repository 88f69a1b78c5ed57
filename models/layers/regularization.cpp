#include <weft/graph/call_site.hpp>
#include <weft/models/layers/dense.hpp>
#include <weft/models/layers/regularization.hpp>
#include <weft/models/layers/support.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/statistics.hpp>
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

Value rms_norm(const Traced& x, const std::string& name, double epsilon) {
  const CallSite site(x.place);
  Graph graph = x.graph();
  const Value gain = graph.parameter(layer_name(graph, name, "rms_norm") + ".gain",
                                     {feature_count("rms_norm", x)}, init::constant(1));
  return x * (1 / sqrt(mean(square(x), -1, true) + epsilon)) * gain;
}

Value batch_norm(const Traced& x, const std::string& name, const BatchNormOptions& options) {
  const CallSite site(x.place);
  const Shape shape{feature_count("batch_norm", x)};
  if (x.rank() < 2)
    fail("batch_norm: {} has no axis of rows to average over; add one, outside any vmap", x);
  if (!(options.momentum >= 0 && options.momentum <= 1 && options.epsilon >= 0))
    fail("batch_norm: the momentum must be from 0 to 1 and epsilon not negative, not {} and {}",
         options.momentum, options.epsilon);
  Graph graph = x.graph();
  const std::string stem = layer_name(graph, name, "batch_norm");
  const Value gain = graph.parameter(stem + ".gain", shape, init::constant(1));
  const Value bias = graph.parameter(stem + ".bias", shape, init::zeros());
  const Value running_mean = graph.state(stem + ".mean", Tensor::zeros(shape, graph.dtype()));
  const Value running_variance =
      graph.state(stem + ".variance", Tensor::full(shape, 1, graph.dtype()));

  const int last = x.rank() - 1;
  const Value count = element_count(graph, x.shape().axes(0, last), x.dtype());
  const auto average = [&](const Value& y) { return sum_axes(y, 0, last) / maximum(count, 1); };
  const Value trains = graph.training();
  const Value rough = where(trains, stop_gradient(average(x)), running_mean);
  const Value centred = x - rough;
  const Value rest = where(trains, average(centred), 0);
  const Value variance = where(trains, variance_about(centred, average), running_variance);

  // One row says nothing of the variance, and no rows say nothing at all.
  const auto follow = [&](const Value& running, const Value& seen, double least) {
    const Value moved = running + options.momentum * (seen - running);
    graph.update_when_read({running, where(trains, where(count >= least, moved, running), running)},
                           variance);
  };
  follow(running_mean, rough + rest, 1);
  follow(running_variance, variance * (count / maximum(count - 1, 1)), 2);
  const Value scale = gain / sqrt(variance + options.epsilon);
  return centred * scale + (bias - rest * scale);
}

}  // namespace weft
