// For `CompileOptions::stop_at_nan`, follows every float node with a check. The run then throws at
// the node that first makes a NaN, and not at a loss far behind it. The checks also keep nodes from
// being fused.
//
//     log(x) + 1   ->   watch(watch(log(watch(x))) + 1)
//
// A gradient through `where` makes NaN on the side that is not taken, and masks it. So nodes that
// lead only to a mask are looked at behind it.
//
//     keep(g / x, mask)   ->   watch(keep(g / x, mask), g / x)

#include <weft/graph/compile/passes.hpp>
#include <weft/graph/expression/expressible.hpp>
#include <weft/graph/loop.hpp>
#include <weft/graph/tuple.hpp>

#include <algorithm>
#include <cmath>
#include <map>

namespace weft::compiler {
namespace {

/// A copy of its last input that throws if that holds a NaN. It complains of the first input that
/// has a NaN in the same place.
struct Watch final : Op {
  explicit Watch(std::vector<std::string> texts) : complaints(std::move(texts)) {}

  std::string name() const override { return "stop_at_nan"; }
  Type infer(const Inputs& inputs) const override { return inputs[0].type(); }
  Kernel kernel(const Signature& signature) const override {
    return dispatch_float(signature.output.dtype, [&]<class T>(T) -> Kernel {
      return [this, size = signature.output.shape.size()](Operands at) {
        const T* first = at.input<T>(complaints.size() - 1);
        const Index place =
            std::find_if(first, first + size, [](T x) { return std::isnan(x); }) - first;
        for (std::size_t i = 0; place < size && i < complaints.size(); ++i) {
          if (std::isnan(at.input<T>(i)[place]))
            fail("{}, first in element {}", complaints[i], place);
        }
        std::copy_n(first, size, at.output<T>());
      };
    });
  }
  /// So that a constant is looked at once, as it is folded, rather than in every run.
  std::optional<Attributes> attributes() const override { return Attributes{}; }

  std::vector<std::string> complaints;
};

std::string complaint_about(const Value& node) {
  const bool is_data = !node.node().op || (!node.node().inputs.empty() &&
                                           node.input(0).node().role == VariableRole::scratch);
  if (is_data) return fmt::format("{} holds NaN", node);
  std::string inputs;
  for (const Value& input : (part_number(node) ? node.input(0) : node).inputs())
    inputs += (inputs.empty() ? "" : ", ") + to_string(input);
  return fmt::format("{} made NaN from {}", node.node().op->name(), inputs);
}

/// A loop that ends early may leave some of what it saves unwritten, where anything may lie.
Node with_all_written(const Value& old) {
  Node node = old.node();
  if (const auto* loop = old.op_as<Loop>()) {
    auto filling = std::make_shared<Loop>(*loop);
    filling->course.saved = 0;
    node.op = std::move(filling);
  }
  return node;
}

bool masks_first_input(const Value& node) {
  const auto* op = node.op_as<expression::Expressible>();
  return op != nullptr && op->masks_first_input();
}

/// For each node id, whether all of its elements go through a mask, each in its own place.
std::vector<bool> masked_nodes(const Computation& computation) {
  std::vector<bool> is_masked(computation.graph.size(), true);
  for (const Value& root : computation.results()) is_masked[root.id()] = false;
  const std::vector<Value> nodes = ancestors(computation.graph, computation.results());
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    const bool is_mask = masks_first_input(*node);
    if (is_mask || !node->node().op || !node->node().op->traits().elementwise)
      is_masked[node->id()] = false;
    for (std::size_t i = 0; const Value& input : node->inputs()) {
      const bool goes_through = is_mask ? i++ == 0 : is_masked[node->id()];
      if (!goes_through || input.type() != node->type()) is_masked[input.id()] = false;
    }
  }
  return is_masked;
}

/// The masked nodes that lead to `node`, and that one last.
std::map<NodeId, Value> suspects_for(const Value& node, const std::vector<bool>& is_masked) {
  std::map<NodeId, Value> suspects{{node.id(), node}};
  for (auto next = suspects.end(); next != suspects.begin();) {
    for (const Value& input : (--next)->second.inputs()) {
      if (is_masked[input.id()]) suspects.emplace(input.id(), input);
    }
  }
  return suspects;
}

}  // namespace

Computation watch_for_nan(const Computation& computation) {
  const std::vector<bool> is_masked = masked_nodes(computation);
  std::vector<Value> images(is_masked.size());
  Computation watched =
      rewrite(computation, [&](const Value& old, const Inputs& inputs, Graph& target) {
        images[old.id()] = target.append(with_all_written(old), inputs);
        // The table that `fit` gathers from is scratch; its rows are watched as they are taken.
        if (!is_float(old.dtype()) || old.node().role == VariableRole::scratch || is_tuple(old) ||
            is_masked[old.id()])
          return images[old.id()];
        Inputs suspects;
        std::vector<std::string> complaints;
        for (const auto& [id, suspect] : suspects_for(old, is_masked)) {
          suspects.push_back(images[id]);
          complaints.push_back(complaint_about(suspect));
        }
        return apply_op(Watch(std::move(complaints)), suspects).named(old.label());
      });
  const auto unwatch = [](Value& leaf) {
    leaf = leaf.op_as<Watch>() != nullptr ? leaf.input(0) : leaf;
  };
  for (Value& input : watched.inputs) unwatch(input);
  for (Update& update : watched.updates) unwatch(update.variable);
  return watched;
}

}  // namespace weft::compiler
