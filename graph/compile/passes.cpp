#include <weft/graph/compile/passes.hpp>
#include <weft/graph/run/interpreter.hpp>
#include <weft/graph/transform.hpp>

#include <algorithm>
#include <typeinfo>
#include <unordered_map>

namespace weft::compiler {
namespace {

/// Simplifying one node can open a chance for its neighbours; chains longer than this are rare.
constexpr int max_rounds = 6;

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
    if (!image) return {};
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

bool is_constant(const Value& value) { return value.node().kind == Node::Kind::constant; }

/// A view that changes nothing is dropped, and a view of a view reads the original.
Value shorten_view(const Value& old, const Inputs& inputs, Graph& target) {
  const auto is_view = [](const Value& value) {
    return value.node().op && value.node().op->traits().view;
  };
  if (!is_view(old)) return {};
  Value source = is_view(inputs[0]) ? inputs[0].input(0) : inputs[0];
  if (source.type() == old.type()) return source;
  return inputs == Inputs{source} ? Value() : target.append(old.node(), {source});
}

/// Computes a node of constants now, unless the result would be larger than they are.
Value fold(const Value& old, const Inputs& inputs, Graph& target, Index rows) {
  const auto& op = old.node().op;
  if (!op || !std::all_of(inputs.begin(), inputs.end(), is_constant) || !op->attributes())
    return {};
  std::vector<Tensor> arguments;
  Index elements = 1;
  for (const Value& input : inputs) {
    arguments.push_back(input.node().data);
    elements += input.shape().size();
  }
  if (old.shape().size() > elements) return {};
  return target.append(
      {.kind = Node::Kind::constant, .type = old.type(), .data = evaluate(old, arguments, rows)});
}

template <class T>
void append_bits(std::string& key, const T& object) {
  key.append(reinterpret_cast<const char*>(&object), sizeof object);
}

/// Bytes that are equal exactly when two nodes must give the same result; empty if none can tell.
std::string identity_of(const Node& node, const Inputs& inputs) {
  std::string key;
  if (node.kind == Node::Kind::constant && node.data.size() == 1) {
    append_bits(key, node.data.item());
  } else if (const auto attributes = node.op ? node.op->attributes() : std::nullopt) {
    const Op& op = *node.op;
    key.reserve(120);
    append_bits(key, reinterpret_cast<std::uintptr_t>(&typeid(op)));
    key += op.name() + '\0';
    append_bits(key, attributes->size());
    for (const Attribute& attribute : *attributes) {
      key += attribute.name + '\0';
      append_bits(key, attribute.value);
    }
    append_bits(key, inputs.size());
    for (const Value& input : inputs) append_bits(key, input.id());
  } else {
    return key;
  }
  for (const Index size : node.type.shape) append_bits(key, size);
  append_bits(key, node.type.dtype);
  append_bits(key, node.kind);
  return key;
}

}  // namespace

Computation specialize(const Computation& computation, Index rows, bool training) {
  return rewrite(computation, [&](const Value& old, const Inputs& inputs, Graph& target) {
    if (old.node().kind == Node::Kind::training)
      return target.constant(training ? 1 : 0, old.dtype());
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

Computation simplify(Computation computation, Index rows) {
  bool changed = true;
  for (int round = 0; changed && round < max_rounds; ++round) {
    changed = false;
    Sites sites(computation, rows);
    std::unordered_map<std::string, Value> seen(computation.graph.size());
    computation = rewrite(computation, [&](const Value& old, const Inputs& inputs, Graph& target) {
      std::string key = identity_of(old.node(), inputs);
      if (const auto twin = seen.find(key); twin != seen.end()) return twin->second;
      Value image = fold(old, inputs, target, rows);
      if (!image) image = shorten_view(old, inputs, target);
      if (!image) image = sites.ask(&Op::simplify, old, inputs, target);
      changed = changed || image;
      if (!image) image = copy_node(old, inputs, target);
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
    return fused ? fused : copy_node(old, inputs, target);
  });
}

}  // namespace weft::compiler
