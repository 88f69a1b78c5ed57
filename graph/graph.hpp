#pragma once

#include <weft/graph/random.hpp>
#include <weft/graph/ranks.hpp>
#include <weft/graph/value.hpp>

#include <functional>
#include <string>
#include <vector>

namespace weft {

/// Draws the first value of a parameter; the graph casts it to its own float type.
using Initializer = std::function<Tensor(const Shape&, Random&)>;

/// An append-only list of nodes, in which every node comes after its inputs. A Graph is a handle:
/// copies refer to the same nodes. Build a graph from one thread at a time.
class Graph {
 public:
  Graph() : Graph(DType::f32) {}
  /// `seed` determines the initial parameters and every random op.
  explicit Graph(DType dtype, std::uint64_t seed = 0);

  /// Whether both refer to the same nodes.
  bool operator==(const Graph&) const = default;

  /// The float type of inputs, parameters and comparisons.
  [[nodiscard]] DType dtype() const;
  /// The graph's random stream for one purpose.
  [[nodiscard]] Random random(std::string_view purpose) const;

  /// A size like `batch`, which each run takes from the axes of its feeds. Equal names give the
  /// same size.
  [[nodiscard]] Size symbol(const std::string& name, std::source_location place = WEFT_HERE) const;

  /// A placeholder that each run is fed.
  Value input(std::string name, const Shape& shape, std::source_location place = WEFT_HERE);
  /// The same with an element type other than the graph's.
  Value input(std::string name, const Shape& shape, DType dtype,
              std::source_location place = WEFT_HERE);

  /// A copy of a tensor, which never changes.
  Value constant(const Tensor& value, std::source_location place = WEFT_HERE);
  /// A scalar of the graph's float type.
  Value constant(double value, std::source_location place = WEFT_HERE);
  /// A scalar of another type.
  Value constant(double value, DType dtype, std::source_location place = WEFT_HERE);

  /// A variable that optimisers train. Its name must be new to the graph.
  Value parameter(std::string name, const Tensor& initial, std::source_location place = WEFT_HERE);
  /// The same, with a first value that depends on the graph's seed and the name alone.
  Value parameter(std::string name, const Shape& shape, const Initializer& initializer,
                  std::source_location place = WEFT_HERE);
  /// A variable that optimisers leave alone: a running mean, a frozen weight. The memory of your
  /// own optimiser takes the role `VariableRole::optimizer`.
  Value state(std::string name, const Tensor& initial, VariableRole role = VariableRole::model,
              std::source_location place = WEFT_HERE);

  /// 1 in a program that trains and 0 in one that predicts; see CompileOptions::training.
  Value training();
  /// Adds an update to every program that has updates and reads the variable or, if one is given,
  /// computes `reader`. When `substitute` copies a reader, it copies the update too. Those of one
  /// variable take effect one after the other.
  void update_when_read(const Update& update, const Value& reader = {});
  /// The first that `update_when_read` has added for each variable.
  [[nodiscard]] Updates standing_updates() const;

  /// From now on, `batch` in this graph's programs stands for the rows of all ranks together. Each
  /// rank feeds its own, and every sum, mean or extreme over them is combined.
  void distribute(std::shared_ptr<const Ranks> ranks);
  /// Null unless the graph is distributed.
  [[nodiscard]] std::shared_ptr<const Ranks> ranks() const;

  /// A copy of a variable's current value.
  [[nodiscard]] Tensor read(const Value& variable) const;
  /// Overwrites a variable with a tensor of its type. Programs see the new value.
  void write(const Value& variable, const Tensor& value);

  /// The variable of this name. Throws if there is none.
  [[nodiscard]] Value variable(const std::string& name) const;
  /// Whether there is a variable of this name.
  [[nodiscard]] bool has_variable(const std::string& name) const;
  /// The parameters and the state, in the order of their creation, without working memory.
  [[nodiscard]] std::vector<Value> variables() const;
  /// The variables that optimisers train.
  [[nodiscard]] std::vector<Value> parameters() const;
  /// `stem` if no variable has that name, or else the first free one of `stem_2`, `stem_3`, ...
  /// A layer's name is taken once it has a variable `stem.something`.
  [[nodiscard]] std::string unused_name(const std::string& stem) const;

  /// Adds a node whose type the op infers.
  Value apply(std::shared_ptr<const Op> op, const std::vector<Value>& inputs,
              std::source_location place = WEFT_HERE);

  /// The number of nodes.
  [[nodiscard]] NodeId size() const;
  /// The node of this number. Throws if there is none.
  [[nodiscard]] Value operator[](NodeId id) const;

  /// Throws unless `value` belongs to this graph. `user` starts the message.
  void require_own(const Value& value, std::string_view user) const;

  /// \private Adds `node` as it is, but with these inputs. For transforms that know its type.
  Value append(detail::Node node, const std::vector<Value>& inputs = {});
  /// \private
  [[nodiscard]] detail::GraphState& internals() const { return *state_; }

 private:
  friend class Value;
  explicit Graph(std::shared_ptr<detail::GraphState> state) : state_(std::move(state)) {}
  Value add_variable(detail::Node node);

  std::shared_ptr<detail::GraphState> state_;
};

}  // namespace weft
