#include <weft/graph/graph_state.hpp>
#include <weft/graph/trace.hpp>
#include <weft/graph/tuple.hpp>

#include <algorithm>
#include <set>

namespace weft {

Trace::~Trace() {
  for (const NodeId id : enclosed_) graph_.internals().nodes[id].is_out_of_scope = true;
  for (NodeId id = first_; id < graph_.size(); ++id) {
    if (varies(graph_[id])) graph_.internals().nodes[id].is_out_of_scope = true;
  }
}

Value Trace::stand_in(const Type& type, const std::string& name, const Value& source) {
  Value node = graph_.append({.kind = Node::Kind::input, .type = type, .name = name});
  graph_.internals().stand_ins.emplace(node.id(), source.id());
  varies(node);
  varies_.back() = true;
  return node;
}

bool Trace::varies(const Value& node) {
  const auto is_varying = [&](NodeId id) { return id >= first_ && varies_[id - first_]; };
  for (auto id = static_cast<NodeId>(first_ + varies_.size()); id <= node.id(); ++id)
    varies_.push_back(std::ranges::any_of(graph_.internals().nodes[id].inputs, is_varying));
  return is_varying(node.id());
}

std::vector<Value> Trace::varying_ancestors(const Inputs& results) {
  std::vector<Value> nodes = ancestors(graph_, results, first_);
  std::erase_if(nodes, [&](const Value& node) { return !varies(node); });
  return nodes;
}

Inputs Trace::new_draws(const Inputs& results) const {
  Inputs draws;
  std::set<NodeId> counts;
  for (const Value& node : ancestors(graph_, results, first_)) {
    if (node.op() == nullptr || !node.op()->traits().random) continue;
    const Value count = node.input(0);
    if (is_new(count) && count.node().is_variable() && counts.insert(count.id()).second)
      draws.push_back(node);
  }
  return draws;
}

bool Trace::belongs_inside(const Value& node) const {
  return is_new(node) && (node.op() != nullptr || node.node().literal);
}

void Trace::enclose(const Inputs& results) {
  for (const Value& node : ancestors(graph_, results, first_)) {
    if (belongs_inside(node)) enclosed_.push_back(node.id());
  }
}

Closure Trace::close(const Inputs& stand_ins, const Inputs& results) {
  return copy_out(stand_ins, ancestors(graph_, results, first_), results,
                  std::bind_front(&Trace::belongs_inside, this));
}

Closure Trace::close_around_what_varies(const Inputs& stand_ins, const Inputs& results,
                                        const std::function<bool(const Value&)>& is_copied) {
  return copy_out(stand_ins, varying_ancestors(results), results, is_copied);
}

Closure Trace::copy_out(const Inputs& stand_ins, const Inputs& in_order, const Inputs& results,
                        const std::function<bool(const Value&)>& is_copied) {
  Closure closure{{Graph(graph_.dtype())}, {}};
  Computation& function = closure.function;
  function.graph.distribute(graph_.ranks());
  std::map<NodeId, Value> images;
  const auto add_input = [&](const Value& node) {
    function.inputs.push_back(function.graph.append({.kind = Node::Kind::input,
                                                     .type = node.type(),
                                                     .name = node.label(),
                                                     .place = node.node().place}));
    return images[node.id()] = function.inputs.back();
  };
  const std::function<Value(const Value&)> image_of = [&](const Value& node) {
    if (const auto known = images.find(node.id()); known != images.end()) return known->second;
    if (!varies(node) && !is_copied(node)) {
      closure.captured.push_back(node);
      return add_input(node);
    }
    Inputs inputs = node.inputs();
    std::ranges::transform(inputs, inputs.begin(), image_of);
    return images[node.id()] = copy_node(node, inputs, function.graph);
  };
  std::ranges::for_each(stand_ins, add_input);
  // In this order each finds its inputs already made, so nothing recurses far.
  std::ranges::for_each(in_order, image_of);
  for (const Value& result : results) function.outputs.push_back(image_of(result));
  return closure;
}

Inputs replay(const Computation& function, const Inputs& inputs, Graph target,
              const RewriteRule& rule) {
  Inputs images(function.graph.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) images[function.inputs[i].id()] = inputs[i];
  for (const Value& old : ancestors(function.graph, function.outputs)) {
    if (old.node().kind == Node::Kind::input) continue;
    Inputs own;
    for (const NodeId id : old.node().inputs) own.push_back(images[id]);
    const CallSite site(old.node().place);
    images[old.id()] = rule(old, own, target);
  }
  return images;
}

Inputs replay(const Computation& function, const Inputs& inputs, Graph target) {
  std::map<NodeId, Inputs> parts;
  return replay(function, inputs, std::move(target),
                [&](const Value& old, const Inputs& own, Graph& graph) {
                  if (const std::optional<std::size_t> part = part_number(old))
                    return parts.at(own[0].id())[*part];
                  Value copy = copy_node(old, own, graph);
                  if (is_tuple(copy)) parts[copy.id()] = parts_of(copy);
                  return copy;
                });
}

}  // namespace weft
