#include <weft/graph/call_site.hpp>
#include <weft/models/training/schedule.hpp>
#include <weft/ops/ops.hpp>

#include <numbers>

namespace weft {
namespace {

/// A schedule that is a function of step / steps.
Schedule over(Index steps, std::function<Value(const Value&)> shape) {
  if (steps < 1) fail("a schedule needs at least one step, not {}", steps);
  return [steps, shape = std::move(shape)](const Value& step) { return shape(step / steps); };
}

}  // namespace

Schedule cosine_decay(Index steps, double last) {
  return over(steps, [=](const Value& t) {
    return (1 - last) / 2 * cos(std::numbers::pi * minimum(t, 1)) + (1 + last) / 2;
  });
}

Schedule linear_decay(Index steps, double last) {
  return over(steps, [=](const Value& t) { return 1 - (1 - last) * minimum(t, 1); });
}

Schedule exponential_decay(Index steps, double factor) {
  return over(steps, [=](const Value& t) { return pow(factor, t); });
}

Schedule step_decay(Index steps, double factor) {
  return over(steps, [=](const Value& t) { return pow(factor, floor(t)); });
}

Schedule inverse_time_decay(Index steps) {
  return over(steps, [](const Value& t) { return 1 / (1 + t); });
}

Schedule warmup(Index steps, Schedule after) {
  const Schedule rise = over(steps, [](const Value& t) { return minimum(t, 1); });
  return [=, after = std::move(after)](const Value& step) {
    return after ? rise(step + 1) * after(maximum(step - steps, 0)) : rise(step + 1);
  };
}

Value step_counter(Graph graph, const std::string& name, std::source_location place) {
  const CallSite site(place);
  Value step = graph.state(name, Tensor::zeros({}, DType::f64), VariableRole::optimizer);
  graph.update_when_read({step, step + 1});
  return step;
}

}  // namespace weft
