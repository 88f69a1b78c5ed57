// Removes work that need not be done at each run. It merges equal nodes, folds those of constants,
// shortens chains of views, and asks each op for a cheaper form. Gradient rules are written for the
// general case, so a backward pass is full of such work.
//
//     exp(x) * (2 - 1) + exp(x)   ->   e = exp(x);  e + e

#include <weft/graph/compile/passes.hpp>
#include <weft/graph/compile/sites.hpp>
#include <weft/graph/transform.hpp>

#include <unordered_map>

namespace weft::compiler {
namespace {

/// Simplifying one node can open a chance for its neighbours; chains longer than this are rare.
constexpr int max_rounds = 6;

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

}  // namespace weft::compiler
