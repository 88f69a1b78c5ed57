#include <weft/graph/compile/passes.hpp>
#include <weft/graph/transform.hpp>

#include <unordered_map>
#include <unordered_set>

namespace weft::compiler {
namespace {

/// Simplifying one node can open a chance for its neighbours; chains longer than this are rare.
constexpr int max_rounds = 6;

bool is_view(const Value& value) { return value.node().op && value.node().op->traits().view; }

/// Shows ops their surroundings.
class Sites {
 public:
  Sites(const Computation& computation, Index rows)
      : rows_(rows), readers_(computation.graph.size()) {
    const std::vector<Value> results = computation.results();
    for (const Value& result : results) ++readers_[result.id()];
    for (const Value& value : ancestors(computation.graph, results)) {
      for (const NodeId input : value.node().inputs) ++readers_[input];
    }
  }

  /// What `rule` makes of the node, under the node's own label.
  Value ask(Value (Op::*rule)(const Site&) const, const Value& old, const Inputs& inputs,
            Graph& target) {
    if (!old.node().op) return {};
    sole_reader_.clear();
    for (const NodeId input : old.node().inputs) sole_reader_.push_back(readers_[input] == 1);
    const NodeId first_new = target.size();
    Value image = (*old.node().op.*rule)({target, inputs, old.type(), rows_, sole_reader_});
    if (image.empty()) return {};
    while (is_view(image) && image.input(0).type() == image.type()) image = image.input(0);
    if (image.type() != old.type()) {
      fail("{}: its op replaced {} by {}", old.label(), old.type(), image.type());
    }
    if (image.id() < first_new) return image;
    Node labelled = image.node();
    labelled.name = old.node().name;
    labelled.origin = old.node().origin;
    return target.append(std::move(labelled), image.inputs());
  }

 private:
  Index rows_;
  std::vector<int> readers_;
  std::vector<bool> sole_reader_;
};

/// A view that changes nothing is dropped, and a view of a view reads the original.
Value shorten_view(const Value& old, const Inputs& inputs, Graph& target) {
  if (!is_view(old)) return {};
  Value source = is_view(inputs[0]) ? inputs[0].input(0) : inputs[0];
  if (source.type() == old.type()) return source;
  return same_nodes(inputs, {source}) ? Value() : target.append(old.node(), {source});
}

std::string merging_key(const Node& node, const Inputs& inputs) {
  std::string key = identity_of(node);
  if (key.empty()) return key;
  for (const Value& input : inputs) append_bits(key, input.id());
  return key;
}

}  // namespace

Computation restate(const Computation& computation) {
  return rewrite(computation, [](const Value& old, const Inputs& inputs, Graph& target) {
    const Value image = copy_node(old, inputs, target);
    const auto better = old.node().op ? old.node().op->restate(image) : std::nullopt;
    return better ? better->value.named(old.label()) : image;
  });
}

Computation count_calls(const Computation& computation) {
  std::unordered_set<NodeId> idle;
  for (const Value& variable : computation.graph.variables()) {
    if (variable.node().role == VariableRole::draw_count) idle.insert(variable.id());
  }
  for (const Update& update : computation.updates) idle.erase(update.variable.id());
  if (idle.empty()) return computation;
  return rewrite(computation, [&](const Value& old, const Inputs& inputs, Graph& target) {
    if (!idle.contains(old.id())) return copy_node(old, inputs, target);
    return target.append({.kind = Node::Kind::call, .type = old.type(), .name = "call"});
  });
}

Computation specialize(const Computation& computation, Index rows, std::optional<bool> training) {
  const bool trains = training.value_or(computation.updates_a_parameter());
  return rewrite(computation, [&](const Value& old, const Inputs& inputs, Graph& target) {
    if (old.node().kind == Node::Kind::training)
      return target.constant(trains ? 1 : 0, old.dtype());
    Node node = old.node();
    node.type = node.type.with_batch(rows);
    try {
      static_cast<void>(node.type.shape.size());
    } catch (const Error& error) {
      fail("{}: {}", old.label(), error.what());
    }
    return target.append(std::move(node), inputs);
  });
}

Computation simplify(Computation computation, Index rows, Folder& folder) {
  bool changed = true;
  for (int round = 0; changed && round < max_rounds; ++round) {
    changed = false;
    Sites sites(computation, rows);
    std::unordered_map<std::string, Value> seen(computation.graph.size());
    computation = rewrite(computation, [&](const Value& old, const Inputs& inputs, Graph& target) {
      std::string key = merging_key(old.node(), inputs);
      if (const auto twin = seen.find(key); twin != seen.end()) return twin->second;
      const NodeId first_new = target.size();
      Value image;
      if (const std::optional<Tensor> result = folder.fold(old, inputs))
        image = target.append({.kind = Node::Kind::constant, .type = old.type(), .data = *result});
      if (image.empty()) image = shorten_view(old, inputs, target);
      if (image.empty()) image = sites.ask(&Op::simplify, old, inputs, target);
      // Readers see any image in this round. Only a new op has yet to be looked at itself.
      changed = changed || (!image.empty() && image.id() >= first_new && image.node().op);
      if (image.empty()) image = copy_node(old, inputs, target);
      if (!key.empty()) seen.emplace(std::move(key), image);
      return image;
    });
  }
  return computation;
}

Computation fuse(const Computation& computation, Index rows) {
  Sites sites(computation, rows);
  return rewrite(computation, [&](const Value& old, const Inputs& inputs, Graph& target) {
    const Value fused = sites.ask(&Op::fuse, old, inputs, target);
    return fused.empty() ? copy_node(old, inputs, target) : fused;
  });
}

}  // namespace weft::compiler
