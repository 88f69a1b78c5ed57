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

  bool operator==(const Graph&) const = default;

  /// The float type of inputs, parameters and comparisons.
  [[nodiscard]] DType dtype() const;
  /// The graph's random stream for one purpose.
  [[nodiscard]] Random random(std::string_view purpose) const;

  /// A placeholder that each run is fed. Only its first axis may be `batch`.
  Value input(std::string name, const Shape& shape);
  Value input(std::string name, const Shape& shape, DType dtype);

  Value constant(const Tensor& value);
  Value constant(double value) { return constant(value, dtype()); }
  Value constant(double value, DType dtype);

  /// A variable that optimisers train. Its name must be new to the graph.
  Value parameter(std::string name, const Tensor& initial);
  Value parameter(std::string name, const Shape& shape, const Initializer& initializer);
  /// A variable that optimisers leave alone: a running mean, a frozen weight. The memory of your
  /// own optimiser takes the role `VariableRole::optimizer`.
  Value state(std::string name, const Tensor& initial, VariableRole role = VariableRole::model,
              std::shared_ptr<OptimizerRecord> optimizer = nullptr);

  /// 1 in a program that trains and 0 in one that predicts; see CompileOptions::training.
  Value training();
  /// Adds an update to every program that has updates and reads the variable.
  void update_when_read(const Update& update);
  [[nodiscard]] Updates standing_updates() const;

  /// From now on, `batch` in this graph's programs stands for the rows of all ranks together. Each
  /// rank feeds its own, and every sum, mean or extreme over them is combined.
  void distribute(std::shared_ptr<const Ranks> ranks);
  [[nodiscard]] std::shared_ptr<const Ranks> ranks() const;

  /// A copy of a variable's current value.
  [[nodiscard]] Tensor read(const Value& variable) const;
  void write(const Value& variable, const Tensor& value);

  /// The variable of this name. Throws if there is none.
  [[nodiscard]] Value variable(const std::string& name) const;
  [[nodiscard]] bool has_variable(const std::string& name) const;
  /// All but those for scratch.
  [[nodiscard]] std::vector<Value> variables() const;
  [[nodiscard]] std::vector<Value> parameters() const;
  /// `stem` if no variable has that name, or else the first free one of `stem_2`, `stem_3`, ...
  /// A layer's name is taken once it has a variable `stem.something`.
  [[nodiscard]] std::string unused_name(const std::string& stem) const;
  /// The start of a variable's name that came from `unused_name`, or nothing if the user chose it.
  [[nodiscard]] std::string automatic_part(std::string_view name) const;

  [[nodiscard]] const std::vector<std::shared_ptr<OptimizerRecord>>& optimizers() const;
  void add_optimizer(std::shared_ptr<OptimizerRecord> optimizer);

  /// A graph knows its own files by their checksums. In those it is certain which layer is which.
  void note_saved(const std::string& checksum) const;
  [[nodiscard]] bool has_saved(const std::string& checksum) const;

  /// Adds a node whose type the op infers.
  Value apply(std::shared_ptr<const Op> op, const std::vector<Value>& inputs);
  /// Adds `node` as it is, but with these inputs. For transforms that already know the type.
  Value append(Node node, const std::vector<Value>& inputs = {});

  [[nodiscard]] NodeId size() const;
  /// The first random op, or `size()` if there is none.
  [[nodiscard]] NodeId first_draw() const;
  [[nodiscard]] Value operator[](NodeId id) const;

  /// Throws unless `value` belongs to this graph. `user` starts the message.
  void require_own(const Value& value, std::string_view user) const;

 private:
  friend class Value;
  explicit Graph(std::shared_ptr<GraphState> state) : state_(std::move(state)) {}
  Value add_variable(Node node);

  std::shared_ptr<GraphState> state_;
};

}  // namespace weft
