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

using NodeId = std::int32_t;

/// One entry of a graph: a leaf, or an op applied to earlier nodes.
struct Node {
  enum class Kind : std::uint8_t {
    op,
    input,
    constant,
    parameter,  ///< A variable that optimisers train.
    state,      ///< Any other variable.
    training,   ///< The flag that `compile` fixes at 0 or 1.
  };

  Kind kind = Kind::op;
  Type type{};
  std::string name{};
  std::shared_ptr<const Op> op{};
  std::vector<NodeId> inputs{};
  /// The elements of a constant or a variable, shared by every copy of the node.
  Tensor data{};
  /// A scalar constant before rounding, so that checks in double see the number that was meant.
  std::optional<double> literal{};
  /// The node's id in the graph that the user built, for messages.
  NodeId origin = -1;

  [[nodiscard]] bool is_variable() const { return kind == Kind::parameter || kind == Kind::state; }
};

/// A handle to a node. It keeps its graph alive. A default-constructed Value is empty.
class Value {
 public:
  Value() = default;

  explicit operator bool() const { return state_ != nullptr; }
  /// Whether both are the same node. `equal(a, b)` compares elements.
  bool operator==(const Value&) const = default;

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
  Value(std::shared_ptr<GraphState> state, NodeId id) : state_(std::move(state)), id_(id) {}
  [[nodiscard]] GraphState& state() const;

  std::shared_ptr<GraphState> state_;
  NodeId id_ = -1;
};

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
