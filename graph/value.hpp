#pragma once

#include <weft/graph/tensor.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace weft {

class Graph;
class Op;
struct GraphState;
struct OptimizerRecord;

using NodeId = std::int32_t;

/// What a variable is for, which decides what a file of variables does with it.
enum class VariableRole : std::uint8_t {
  model,       ///< A weight or a layer's statistic.
  optimizer,   ///< What training needs to go on, and `load_parameters` leaves alone.
  estimate,    ///< The same, but training can do without it, so a file may lack it.
  draw_count,  ///< How often a random op has drawn. A file may lack it too.
  scratch,     ///< Working memory, which is never saved.
};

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

  [[nodiscard]] bool is_variable() const { return kind == Kind::parameter || kind == Kind::state; }
};

/// A handle to a node. It keeps its graph alive. A default-constructed Value is empty.
///
/// Its elements do not exist until a program runs, so it never converts to bool: `==`, `<`, `&&`
/// and `!` build elementwise ops, and `if (a < b)` or `std::max(a, b)` does not compile.
class Value {
 public:
  Value() = default;

  [[nodiscard]] bool empty() const { return state_ == nullptr; }
  /// Whether both are the same node, or both are empty.
  [[nodiscard]] bool is(const Value& other) const {
    return state_ == other.state_ && id_ == other.id_;
  }

  [[nodiscard]] const Type& type() const { return node().type; }
  [[nodiscard]] const Shape& shape() const { return type().shape; }
  [[nodiscard]] DType dtype() const { return type().dtype; }
  [[nodiscard]] int rank() const { return shape().rank(); }

  /// The node's name or, if it has none, its op and number: "matmul#12".
  [[nodiscard]] std::string label() const;
  /// Names an op's result for messages and pictures, and returns it.
  Value named(std::string name) const;  // NOLINT(modernize-use-nodiscard): also a statement.

  [[nodiscard]] Graph graph() const;
  [[nodiscard]] NodeId id() const { return id_; }
  [[nodiscard]] const Node& node() const;
  [[nodiscard]] Value input(std::size_t index) const { return {state_, node().inputs.at(index)}; }
  [[nodiscard]] std::vector<Value> inputs() const;

  /// The node's op if it is a T, or else null.
  template <class T>
  [[nodiscard]] const T* op_as() const {
    return dynamic_cast<const T*>(node().op.get());
  }

 private:
  friend class Graph;
  friend struct NodeOrder;
  Value(std::shared_ptr<GraphState> state, NodeId id) : state_(std::move(state)), id_(id) {}
  [[nodiscard]] GraphState& state() const;

  std::shared_ptr<GraphState> state_;
  NodeId id_ = -1;
};

// For containers and algorithms: `std::map<Value, T, NodeOrder>`, and
// `std::unordered_set<Value, NodeHash, SameNode>`.

struct SameNode {
  bool operator()(const Value& a, const Value& b) const { return a.is(b); }
};
/// Within a graph, the order of creation.
struct NodeOrder {
  bool operator()(const Value& a, const Value& b) const {
    return a.state_ == b.state_ ? a.id_ < b.id_ : a.state_ < b.state_;
  }
};
struct NodeHash {
  std::size_t operator()(const Value& value) const { return static_cast<std::size_t>(value.id()); }
};

/// Whether both lists hold the same nodes in the same order.
bool same_nodes(const std::vector<Value>& a, const std::vector<Value>& b);

/// A variable and its next value.
struct Update {
  Value variable;
  Value next;
};
using Updates = std::vector<Update>;

/// Both lists as one.
Updates operator+(Updates first, const Updates& second);
Updates& operator+=(Updates& first, const Updates& second);

/// The label and the shape: "x [batch, 19]".
std::string to_string(const Value& value);

}  // namespace weft

template <>
struct fmt::formatter<weft::Value> : weft::ToStringFormatter {};
