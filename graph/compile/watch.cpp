// For `CompileOptions::stop_at_nan`, follows every float node with a check. The run then throws at
// the node that first makes a NaN, and not at a loss far behind it. The checks also keep nodes from
// being fused.
//
//     log(x) + 1   ->   watch(watch(log(watch(x))) + 1)

#include <weft/graph/compile/passes.hpp>
#include <weft/graph/transform.hpp>
#include <weft/graph/tuple.hpp>

#include <algorithm>
#include <cmath>

namespace weft::compiler {
namespace {

/// A copy of a node's result that throws if it holds a NaN.
struct Watch final : Op {
  explicit Watch(std::string text) : complaint(std::move(text)) {}

  std::string name() const override { return "stop_at_nan"; }
  Type infer(const Inputs& inputs) const override { return inputs[0].type(); }
  Kernel kernel(const Signature& signature) const override {
    return dispatch_float(signature.output.dtype, [&]<class T>(T) -> Kernel {
      return [this, size = signature.output.shape.size()](Operands at) {
        const T* first = at.input<T>(0);
        const T* nan = std::find_if(first, first + size, [](T x) { return std::isnan(x); });
        if (nan != first + size) fail("{}, first in element {}", complaint, nan - first);
        std::copy_n(first, size, at.output<T>());
      };
    });
  }
  /// So that a constant is looked at once, as it is folded, rather than in every run.
  std::optional<Attributes> attributes() const override { return Attributes{}; }

  std::string complaint;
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

}  // namespace

Computation watch_for_nan(const Computation& computation) {
  Computation watched =
      rewrite(computation, [](const Value& old, const Inputs& inputs, Graph& target) {
        const Value image = copy_node(old, inputs, target);
        // The table that `fit` gathers from is scratch; its rows are watched as they are taken.
        if (!is_float(old.dtype()) || old.node().role == VariableRole::scratch || is_tuple(old))
          return Value(image);
        return apply_op(Watch(complaint_about(old)), {image}).named(old.label());
      });
  const auto unwatch = [](Value& leaf) {
    leaf = leaf.op_as<Watch>() != nullptr ? leaf.input(0) : leaf;
  };
  for (Value& input : watched.inputs) unwatch(input);
  for (Update& update : watched.updates) unwatch(update.variable);
  return watched;
}

}  // namespace weft::compiler
