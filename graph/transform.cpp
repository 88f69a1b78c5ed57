#include <weft/graph/transform.hpp>

namespace weft {
namespace {

Inputs images_of_inputs(const Value& value, const std::vector<Value>& images) {
  Inputs inputs;
  inputs.reserve(value.node().inputs.size());
  for (const NodeId id : value.node().inputs) inputs.push_back(images[id]);
  return inputs;
}

}  // namespace

std::vector<bool> ancestor_mask(const Graph& graph, const std::vector<Value>& roots) {
  std::vector<bool> needed(graph.size());
  for (const Value& root : roots) needed[root.id()] = true;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!needed[id]) continue;
    for (const NodeId input : graph[id].node().inputs) needed[input] = true;
  }
  return needed;
}

std::vector<Value> ancestors(const Graph& graph, const std::vector<Value>& roots) {
  const std::vector<bool> needed = ancestor_mask(graph, roots);
  std::vector<Value> values;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (needed[id]) values.push_back(graph[id]);
  }
  return values;
}

Value copy_node(const Value& old, const Inputs& inputs, Graph& target) {
  return target.append(old.node(), inputs);
}

Computation rewrite(const Computation& computation, const RewriteRule& rule) {
  std::vector<Value> roots = computation.results();
  roots.insert(roots.end(), computation.inputs.begin(), computation.inputs.end());
  for (const Update& update : computation.updates) roots.push_back(update.variable);

  Computation result{Graph(computation.graph.dtype())};
  std::vector<Value> images(computation.graph.size());
  for (const Value& old : ancestors(computation.graph, roots)) {
    images[old.id()] = rule(old, images_of_inputs(old, images), result.graph);
  }
  for (const Value& input : computation.inputs) result.inputs.push_back(images[input.id()]);
  for (const Value& output : computation.outputs) result.outputs.push_back(images[output.id()]);
  for (const auto& [variable, next] : computation.updates) {
    result.updates.push_back({images[variable.id()], images[next.id()]});
  }
  return result;
}

std::vector<Value> substitute_all(const std::vector<Value>& values,
                                  const std::vector<Substitution>& substitutions) {
  if (values.empty()) return {};
  Graph graph = values[0].graph();
  for (const Value& value : values) graph.require_own(value, "substitute");
  std::vector<Value> images(graph.size());
  for (const auto& [old, replacement] : substitutions) {
    graph.require_own(old, "substitute");
    graph.require_own(replacement, "substitute");
    if (old.type() != replacement.type()) {
      fail("substitute: {} is {}, but its replacement {} is {}", old.label(), old.type(),
           replacement.label(), replacement.type());
    }
    if (images[old.id()]) fail("substitute: {} is replaced twice", old.label());
    images[old.id()] = replacement;
  }
  for (const Value& old : ancestors(graph, values)) {
    if (images[old.id()]) continue;
    const Inputs inputs = images_of_inputs(old, images);
    Node copy = old.node();
    copy.origin = -1;
    images[old.id()] = inputs == old.inputs() ? old : graph.append(std::move(copy), inputs);
  }
  std::vector<Value> results;
  results.reserve(values.size());
  for (const Value& value : values) results.push_back(images[value.id()]);
  return results;
}

Value substitute(const Value& value, const std::vector<Substitution>& substitutions) {
  return substitute_all({value}, substitutions)[0];
}

}  // namespace weft
