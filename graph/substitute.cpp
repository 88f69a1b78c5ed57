#include <weft/graph/graph_state.hpp>
#include <weft/graph/substitute.hpp>
#include <weft/graph/transform.hpp>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace weft {
namespace {

using Images = std::unordered_map<NodeId, Value>;

bool is_random(const Value& value) { return value.node().op && value.node().op->traits().random; }

/// The random ops tied to no node that those of `values` which change are computed from, other than
/// by way of a replaced node. `nodes` are the values' ancestors.
std::unordered_set<NodeId> free_draws(const std::vector<Value>& values,
                                      const std::vector<Value>& nodes, const Images& replaced) {
  std::unordered_set<NodeId> changed;
  for (const Value& node : nodes) {
    const auto image = replaced.find(node.id());
    const auto has_changed = [&](NodeId input) { return changed.contains(input); };
    if (image == replaced.end() ? std::ranges::any_of(node.node().inputs, has_changed)
                                : !image->second.is(node))
      changed.insert(node.id());
  }
  std::unordered_set<NodeId> read;
  for (const Value& value : values) {
    if (changed.contains(value.id())) read.insert(value.id());
  }
  std::unordered_set<NodeId> draws;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if (!read.contains(node->id()) || replaced.contains(node->id())) continue;
    const std::vector<NodeId>& inputs = node->node().inputs;
    read.insert(inputs.begin(), inputs.end());
    if (is_random(*node) && inputs.size() == 1) draws.insert(node->id());
  }
  return draws;
}

/// Copies nodes onto the images of their inputs.
struct Copier {
  [[nodiscard]] std::vector<Value> images_of(std::vector<Value> olds) const {
    for (Value& old : olds) {
      if (const auto found = images.find(old.id()); found != images.end()) old = found->second;
    }
    return olds;
  }

  void copy(const std::vector<Value>& olds) {
    for (const Value& old : olds) {
      if (images.contains(old.id())) continue;
      const Inputs inputs = images_of(old.inputs());
      if (same_nodes(inputs, old.inputs()) && !redrawn.contains(old.id())) continue;
      Node node = old.node();
      node.origin = -1;
      copied.insert(old.id());
      images.emplace(old.id(), draws == Draws::own && is_random(old)
                                   ? node.op->redraw(old, inputs)
                                   : old.graph().append(std::move(node), inputs));
    }
  }

  /// A copy that reads something else in the place of a variable leaves that variable alone.
  void copy_standing_updates(Graph graph, NodeId first) {
    for (const auto& [variable, next, reader] : std::vector(graph.internals().standing_updates)) {
      if (!copied.contains(reader) || images.contains(variable)) continue;
      copy(ancestors(graph, {graph[next]}, first));
      graph.update_when_read({graph[variable], images_of({graph[next]})[0]}, images.at(reader));
    }
  }

  Images images;
  Draws draws;
  std::unordered_set<NodeId> redrawn{};
  std::unordered_set<NodeId> copied{};
};

}  // namespace

std::vector<Value> substitute_all(const std::vector<Value>& values,
                                  const std::vector<Substitution>& substitutions, Draws draws,
                                  std::source_location place) {
  const CallSite site(place);
  if (values.empty()) return {};
  Graph graph = values[0].graph();
  for (const Value& value : values) graph.require_own(value, "substitute");
  Images images;
  NodeId first = graph.size();
  for (const auto& [old, replacement] : substitutions) {
    graph.require_own(old, "substitute");
    graph.require_own(replacement, "substitute");
    if (old.type() != replacement.type()) {
      fail("substitute: {} is {}, but its replacement {} is {}", old.label(), old.type(),
           replacement.label(), replacement.type());
    }
    if (!images.emplace(old.id(), replacement).second) {
      fail("substitute: {} is replaced twice", old.label());
    }
    first = std::min(first, old.id());
  }
  const NodeId first_draw =
      draws == Draws::own ? graph.internals().first_draw.value_or(graph.size()) : graph.size();
  first = std::min(first, first_draw);
  const std::vector<Value> nodes = ancestors(graph, values, first);
  Copier copier{std::move(images), draws};
  if (first_draw < graph.size()) copier.redrawn = free_draws(values, nodes, copier.images);
  copier.copy(nodes);
  copier.copy_standing_updates(graph, first);
  return copier.images_of(values);
}

Value substitute(const Traced& value, const std::vector<Substitution>& substitutions, Draws draws) {
  const CallSite site(value.place);
  return substitute_all({value}, substitutions, draws)[0];
}

}  // namespace weft
