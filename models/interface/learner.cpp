#include <weft/graph/memory.hpp>
#include <weft/models/interface/learner.hpp>
#include <weft/models/training/optimizer_state.hpp>

namespace weft {

const Tensor& Trained::operator[](const std::string& name) const {
  const auto found = tensors.find(name);
  if (found == tensors.end()) fail("the model has no tensor named {}", name);
  return found->second;
}

const Tensor& Trained::labels(const std::string& name, Index least) const {
  const Tensor& tensor = (*this)[name];
  for (const std::int32_t label : tensor.elements<std::int32_t>()) {
    if (label < least || label >= schema.outputs())
      fail("the model's {} hold label {}, but it has {} classes", name, label, schema.outputs());
  }
  return tensor;
}

Value Training::x(Graph graph) const {
  graph.distribute(data.shard.ranks);
  return graph.input("x", data.x.shape().with(0, batch), data.x.dtype());
}

Value Training::y(Graph graph) const {
  graph.distribute(data.shard.ranks);
  return graph.input("y", data.y.shape().with(0, batch), data.y.dtype());
}

Tensor Training::rows_for_a_start(Index count) const {
  return data.sample(std::max<Index>(20'000, 2 * count), Random(seed).split("start"));
}

Summary Training::resume(const Graph& graph) const {
  if (earlier == nullptr) return {};
  write_variables(graph, earlier->tensors);
  Summary summary = earlier->summary;
  if (on_other_rows) {  // Where it stood means nothing on other rows.
    summary.stop = Stop::limit;
    summary.partial_steps = 0;
    summary.partial_loss = 0;
  }
  return summary;
}

Summary Training::fit(const Graph& graph, const Program& step, FitOptions options) const {
  options.seed = seed;
  options.shard = data.shard;
  options.on_epoch = control.on_epoch;
  options.interrupt = control.interrupt;
  options.resume = resume(graph);
  if (on_other_rows)
    detail::set_step_counters(graph, steps(options.resume.epochs(), options.batch_size));
  return weft::fit(step, {data.x, data.y}, options);
}

Index Training::steps(Index epochs, Index batch_size) const {
  return epochs * (batch_size == 0 ? 1 : divide_up(data.rows(), batch_size));
}

}  // namespace weft
