#include <weft/graph/transform.hpp>

#include <algorithm>
#include <bit>

namespace weft {

std::vector<Value> ancestors(const Graph& graph, const std::vector<Value>& roots, NodeId first) {
  // A bit for each node from `first` on, so that a sweep passes 64 unwanted ones at a time.
  std::vector<std::uint64_t> wanted(std::max(graph.size() - first, 0) / 64 + 1);
  const auto want = [&](NodeId id) {
    if (id >= first) wanted[(id - first) / 64] |= std::uint64_t{1} << (id - first) % 64;
  };
  for (const Value& root : roots) {
    graph.require_own(root, "ancestors");
    want(root.id());
  }
  std::vector<Value> values;
  for (auto word = static_cast<NodeId>(wanted.size()) - 1; word >= 0; --word) {
    while (wanted[word] != 0) {
      const int bit = 63 - std::countl_zero(wanted[word]);
      wanted[word] ^= std::uint64_t{1} << bit;
      values.push_back(graph[first + 64 * word + bit]);
      for (const NodeId input : values.back().node().inputs) want(input);
    }
  }
  std::reverse(values.begin(), values.end());
  return values;
}

std::vector<bool> ancestor_mask(const Graph& graph, const std::vector<Value>& roots) {
  std::vector<bool> needed(graph.size());
  for (const Value& value : ancestors(graph, roots)) needed[value.id()] = true;
  return needed;
}

Value copy_node(const Value& old, const Inputs& inputs, Graph& target) {
  return target.append(old.node(), inputs);
}

Node with_exact_sizes(const Value& old, const Inputs& inputs, const Sizes& sizes) {
  Node node = old.node();
  const auto fix = [&](Type& type) {
    if (!type.shape.has_symbols()) return;
    node.follows_sizes = true;
    for (const Index size : type.shape) {
      if (sizes.of(size) < 0) fail("its size {} is {} for {}", Size(size), sizes.of(size), sizes);
    }
    type = sizes.of(type);
    static_cast<void>(type.shape.size());
  };
  try {
    if (const Op* op = old.op()) {
      if (auto exact = op->with_sizes(sizes, inputs)) {
        node.op = std::move(exact);
        node.follows_sizes = true;
      }
    }
    fix(node.type);
    std::ranges::for_each(node.further_types, fix);
  } catch (const Error& error) {
    fail_at(old, "{}: {}", old.label(), without_place(error.what()));
  }
  return node;
}

Computation rewrite(const Computation& computation, const RewriteRule& rule) {
  std::vector<Value> roots = computation.results();
  roots.insert(roots.end(), computation.inputs.begin(), computation.inputs.end());
  for (const Update& update : computation.updates) roots.push_back(update.variable);

  Computation result{Graph(computation.graph.dtype())};
  result.graph.distribute(computation.graph.ranks());
  std::vector<Value> images(computation.graph.size());
  Inputs inputs;
  for (const Value& old : ancestors(computation.graph, roots)) {
    inputs.clear();
    for (const NodeId id : old.node().inputs) inputs.push_back(images[id]);
    const CallSite site(old.node().place);
    images[old.id()] = rule(old, inputs, result.graph);
  }
  for (const Value& input : computation.inputs) result.inputs.push_back(images[input.id()]);
  for (const Value& output : computation.outputs) result.outputs.push_back(images[output.id()]);
  for (const auto& [variable, next] : computation.updates) {
    result.updates.push_back({images[variable.id()], images[next.id()]});
  }
  return result;
}

}  // namespace weft
