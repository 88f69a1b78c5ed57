#include <weft/graph/liveness.hpp>
#include <weft/graph/tuple.hpp>

namespace weft {

bool reads_only_its_first(const Value& node) {
  const Traits traits = node.op() != nullptr ? node.op()->traits() : Traits();
  return node.op_as<OwnOp>() != nullptr && (traits.view || traits.random);
}

Liveness::Liveness(const Graph& graph, const std::vector<Value>& results)
    : is_needed(graph.size()) {
  const auto need = [&](const Value& node, std::size_t output = 0) {
    is_needed[node.id()] = true;
    if (const auto* loop = node.op_as<LoopOp>())
      used.try_emplace(node.id(), loop->body.outputs.size()).first->second[output] = true;
  };
  for (const Value& result : results) need(result);
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!is_needed[id]) continue;
    const Value node = graph[id];
    const Inputs inputs = node.inputs();
    std::vector<bool> reads(inputs.size(), !reads_only_its_first(node));
    if (reads_only_its_first(node)) reads[0] = true;
    if (const auto* loop = node.op_as<LoopOp>()) reads = LiveBody(*loop, used.at(id)).inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (reads[i]) need(inputs[i], part_number(node).value_or(0));
    }
  }
}

LiveBody::LiveBody(const LoopOp& loop, std::vector<bool> used) : outputs(std::move(used)) {
  const Course& course = loop.course;
  const Computation& body = loop.body;
  if (course.stops) outputs[course.states] = true;
  for (bool has_grown = true; has_grown;) {
    Inputs results;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i]) results.push_back(body.outputs[i]);
    }
    nodes = Liveness(body.graph, results);
    has_grown = false;
    for (std::size_t i = 0; i < course.states; ++i) {
      if (outputs[i] || !nodes.is_needed[body.inputs[i].id()]) continue;
      has_grown = outputs[i] = true;
    }
  }
  for (std::size_t i = 0; i < body.inputs.size(); ++i)
    inputs.push_back(i < course.states ? outputs[i]
                                       : nodes.is_needed[body.inputs[i].id()] || i == course.limit);
}

Value LiveCopy::operator()(const Value& old, const Inputs& inputs, Graph& target) {
  if (old.op() != nullptr && !live_.is_needed[old.id()]) return {};
  if (const auto* loop = old.op_as<LoopOp>())
    return (outputs_[old.id()] = loop->expand(inputs, live_.used.at(old.id()), target))[0];
  if (const std::optional<std::size_t> part = part_number(old)) {
    if (const auto loop = outputs_.find(old.node().inputs[0]); loop != outputs_.end())
      return loop->second[*part];
  }
  return copy_node(old, reads_only_its_first(old) ? Inputs{inputs[0]} : inputs, target);
}

}  // namespace weft
