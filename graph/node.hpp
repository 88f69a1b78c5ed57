#pragma once

#include <weft/graph/call_site.hpp>
#include <weft/graph/op.hpp>

namespace weft::detail {

struct OptimizerRecord;

/// One entry of a graph: a leaf, or an op applied to earlier nodes.
struct Node {
  enum class Kind : std::uint8_t {
    op,
    input,
    constant,
    parameter,  ///< A variable that optimisers train.
    state,      ///< Any other variable.
    training,   ///< The flag that `compile` fixes at 0 or 1.
    call,       ///< In a plan, what stands for a draw count that the program does not update.
  };

  Kind kind = Kind::op;
  VariableRole role = VariableRole::model;
  Type type{};
  std::string name{};
  std::shared_ptr<const Op> op{};
  std::vector<NodeId> inputs{};
  /// The elements of a constant or a variable, shared by every copy of the node.
  Tensor data{};
  /// The optimiser whose state this is, if any.
  std::shared_ptr<OptimizerRecord> optimizer{};
  /// A scalar constant before rounding, so that checks in double see the number that was meant.
  std::optional<double> literal{};
  /// The node's id in the graph that the user built, for messages.
  NodeId origin = -1;
  /// The user's call that made it. Its line is 0 if there was none.
  std::source_location place{};
  /// For a TupleOp, the types of the outputs after the first.
  std::vector<Type> further_types{};
  /// In a plan: whether its shape, or its value if it is a constant, follows from the sizes fed.
  bool follows_sizes = false;
  /// Whether it was made inside the function of a `scan` or `vmap` that has since returned.
  bool is_out_of_scope = false;

  [[nodiscard]] bool is_variable() const { return kind == Kind::parameter || kind == Kind::state; }
};

}  // namespace weft::detail

namespace weft {

using detail::Node;
using detail::OptimizerRecord;

/// The base of Weft's own ops. Their class, their `kind_key` and their attributes tell all about
/// them.
struct OwnOp : Op {
  [[nodiscard]] const void* kind_key() const override = 0;
  /// What a printed plan shows between the brackets of its call, given its operands' texts.
  [[nodiscard]] virtual std::vector<std::string> shown_arguments(
      std::vector<std::string> operands) const {
    return operands;
  }
  [[nodiscard]] bool attributes_are_complete() const final { return true; }
};

/// As `fail`, for a fault that lies with a node made earlier. It names the line that made that.
template <class... Args>
[[noreturn]] void fail_at(const Value& node, fmt::format_string<Args...> message, Args&&... args) {
  const CallSite site(node.node().place);
  fail(message, std::forward<Args>(args)...);
}

inline bool follows_sizes(const Value& node) { return node.node().follows_sizes; }

/// The numbers among a node's attributes, as text. Shapes, types, labels and random streams are
/// left out, as they differ between graphs that compute the same.
std::string settings_of(const Node& node);

/// The signature of a whole node at these sizes.
Signature signature_of(const Value& value, const Sizes& sizes);

/// The kernel of an op whose output has the bytes of its first input.
Kernel copy_kernel(const Signature& signature);

}  // namespace weft
