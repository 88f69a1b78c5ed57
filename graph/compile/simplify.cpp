// Removes work that need not be done at each run. It merges equal nodes, folds those of constants,
// shortens chains of views, and asks each op for a cheaper form. Gradient rules are written for the
// general case, so a backward pass is full of such work.
//
//     exp(x) * (2 - 1) + exp(x)   ->   e = exp(x);  e + e

#include <weft/graph/compile/passes.hpp>
#include <weft/graph/compile/sites.hpp>
#include <weft/graph/transform.hpp>

#include <algorithm>
#include <unordered_map>

namespace weft::compiler {
namespace {

/// The nodes that replace one are simplified in their turn; chains longer than this are rare.
constexpr int max_depth = 6;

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

/// A node's inputs are as simple as they get by the time that it is reached, so one pass is enough.
class Simplifier {
 public:
  Simplifier(const Computation& computation, Index rows, Folder& folder)
      : sites_(computation, rows), folder_(folder), seen_(computation.graph.size()) {}

  Value operator()(const Value& old, const Inputs& inputs, Graph& target, int depth = 0) {
    std::string key = merging_key(old.node(), inputs);
    if (const auto twin = seen_.find(key); twin != seen_.end()) return twin->second;
    const NodeId first_new = target.size();
    Value image = depth < max_depth ? replacement(old, inputs, target) : Value();
    if (image.empty()) {
      image = depth > 0 && same_nodes(inputs, old.inputs()) ? old : copy_node(old, inputs, target);
    } else if (image.id() >= first_new) {
      image = simplify_new_nodes(image, first_new, depth + 1);
    }
    if (!key.empty()) seen_.emplace(std::move(key), image);
    return image;
  }

 private:
  Value replacement(const Value& old, const Inputs& inputs, Graph& target) {
    if (old.op() == nullptr) return {};
    if (const std::optional<Tensor> result = folder_.fold(old, inputs)) {
      return target.append(
          {.kind = Node::Kind::constant,
           .type = old.type(),
           .data = *result,
           .follows_sizes = follows_sizes(old) || std::ranges::any_of(inputs, follows_sizes)});
    }
    const Value shorter = shorten_view(old, inputs, target);
    return shorter.empty() ? sites_.ask(&Op::simplify, old, inputs, target) : shorter;
  }

  Value simplify_new_nodes(const Value& root, NodeId first_new, int depth) {
    Graph target = root.graph();
    Inputs images(root.id() + 1 - first_new);
    for (const Value& node : ancestors(target, {root}, first_new)) {
      Inputs inputs = node.inputs();
      for (Value& input : inputs)
        input = input.id() >= first_new ? images[input.id() - first_new] : input;
      images[node.id() - first_new] = (*this)(node, inputs, target, depth);
    }
    return images.back();
  }

  Sites sites_;
  Folder& folder_;
  std::unordered_map<std::string, Value> seen_;
};

}  // namespace

Computation simplify(const Computation& computation, Index rows, Folder& folder) {
  return rewrite(computation, Simplifier(computation, rows, folder));
}

}  // namespace weft::compiler
