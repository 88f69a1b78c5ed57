#pragma once

#include <weft/graph/tensor.hpp>

#include <memory>
#include <source_location>
#include <string>
#include <typeinfo>
#include <vector>

/// As a default argument, the place of the call. Calls within Weft itself have none, so the nodes
/// that a layer makes belong to the line that asked for the layer.
#ifdef WEFT_INTERNAL
#define WEFT_HERE std::source_location()
#else
#define WEFT_HERE std::source_location::current()
#endif

namespace weft {

class Graph;
class Op;

namespace detail {
struct GraphState;
struct Node;
const std::type_info& class_of(const Op& op);
}  // namespace detail

/// A node's position in its graph.
using NodeId = std::int32_t;

/// What a variable is for, which decides what a file of variables does with it.
enum class VariableRole : std::uint8_t {
  model,       ///< A weight or a layer's statistic.
  optimizer,   ///< What training needs to go on, and `load_parameters` leaves alone.
  estimate,    ///< The same, but training can do without it, so a file may lack it.
  draw_count,  ///< How often a random op has drawn. A file may lack it too.
  scratch,     ///< Working memory, which is never saved.
};

/// A handle to a node. It keeps its graph alive. A default-constructed Value is empty.
///
/// Its elements do not exist until a program runs, so it never converts to bool: `==`, `<`, `&&`
/// and `!` build elementwise ops, and `if (a < b)` or `std::max(a, b)` does not compile.
class Value {
 public:
  Value() = default;

  /// Whether it refers to no node. Most other members then throw.
  [[nodiscard]] bool empty() const { return state_ == nullptr; }
  /// Whether both are the same node, or both are empty.
  [[nodiscard]] bool is(const Value& other) const {
    return state_ == other.state_ && id_ == other.id_;
  }

  /// Its shape and its element type.
  [[nodiscard]] const Type& type() const;
  /// The sizes of its axes.
  [[nodiscard]] const Shape& shape() const { return type().shape; }
  /// Its element type.
  [[nodiscard]] DType dtype() const { return type().dtype; }
  /// The number of its axes.
  [[nodiscard]] int rank() const { return shape().rank(); }

  /// The node's name or, if it has none, its op and number: "matmul#12".
  [[nodiscard]] std::string label() const;
  /// Names an op's result for messages and pictures, and returns it.
  Value named(std::string name) const;  // NOLINT(modernize-use-nodiscard): also a statement.

  /// The graph that it belongs to.
  [[nodiscard]] Graph graph() const;
  /// Its position in that graph.
  [[nodiscard]] NodeId id() const { return id_; }
  /// One of the nodes that its op is applied to.
  [[nodiscard]] Value input(std::size_t index) const;
  /// All of those; none for an input, a constant or a variable.
  [[nodiscard]] std::vector<Value> inputs() const;

  /// The op that computes it, or null for an input, a constant or a variable.
  [[nodiscard]] const Op* op() const;
  /// The node's op if it is a T, or else null.
  template <class T>
  [[nodiscard]] const T* op_as() const {
    if constexpr (std::is_final_v<T>) {  // That is faster.
      const Op* own = op();
      return own != nullptr && detail::class_of(*own) == typeid(T) ? static_cast<const T*>(own)
                                                                   : nullptr;
    } else {
      return dynamic_cast<const T*>(op());
    }
  }

  /// \private
  [[nodiscard]] const detail::Node& node() const;

 private:
  friend class Graph;
  friend struct NodeOrder;
  Value(std::shared_ptr<detail::GraphState> state, NodeId id) : state_(std::move(state)), id_(id) {}
  [[nodiscard]] detail::GraphState& state() const;

  std::shared_ptr<detail::GraphState> state_;
  NodeId id_ = -1;
};

/// A Value as an op receives it, together with the line of the call. Whatever converts to a Value
/// converts to this, so read `const Traced&` as `const Value&`.
struct Traced : Value {
  /// A function of your own can pass on the place of its caller.
  template <std::convertible_to<Value> T>
  Traced(const T& value, std::source_location call = WEFT_HERE) : Value(value), place(call) {}

  std::source_location place;  ///< What errors about the op's result will name.
};

/// Equality for containers, as in `std::unordered_set<Value, NodeHash, SameNode>`.
struct SameNode {
  /// Whether both are the same node.
  bool operator()(const Value& a, const Value& b) const { return a.is(b); }
};
/// An order for containers, as in `std::map<Value, T, NodeOrder>`.
struct NodeOrder {
  /// Within a graph, whether `a` was made before `b`.
  bool operator()(const Value& a, const Value& b) const {
    return a.state_ == b.state_ ? a.id_ < b.id_ : a.state_ < b.state_;
  }
};
/// A hash for containers, to go with SameNode.
struct NodeHash {
  /// It depends on the node's position alone.
  std::size_t operator()(const Value& value) const { return static_cast<std::size_t>(value.id()); }
};

/// Whether both lists hold the same nodes in the same order.
bool same_nodes(const std::vector<Value>& a, const std::vector<Value>& b);

/// A variable and its next value.
struct Update {
  Value variable;  ///< A parameter or other state.
  Value next;      ///< A node of the same type.
};
/// A learning rule: all its updates read the old variables, and take effect together.
using Updates = std::vector<Update>;

/// Both lists as one.
Updates operator+(Updates first, const Updates& second);
/// Appends `second` to `first`.
Updates& operator+=(Updates& first, const Updates& second);

/// The label and the shape: "x [batch, 19]".
std::string to_string(const Value& value);

}  // namespace weft

template <>
struct fmt::formatter<weft::Value> : weft::detail::ToStringFormatter {};
template <>
struct fmt::formatter<weft::Traced> : weft::detail::ToStringFormatter {};
