#pragma once

#include <weft/graph/graph.hpp>
#include <weft/graph/kernel.hpp>

#include <optional>
#include <string>
#include <vector>

namespace weft {

using Inputs = std::vector<Value>;

/// A setting that, with the inputs and the output type, determines an op's result.
struct Attribute {
  std::string name;
  double value = 0;
};
using Attributes = std::vector<Attribute>;

/// What an op promises the compiler. The defaults promise nothing.
struct Traits {
  /// Each output element depends only on the inputs' elements at its own (broadcast) position, and
  /// the kernel still works when the output is one of its inputs.
  bool elementwise = false;
  /// The output has the bytes of the first input, so no kernel needs to run.
  bool view = false;
  /// The kernel cannot throw, so it may run after variables have begun to change.
  bool never_throws = false;
  /// The kernel still works when the output is its first input.
  bool may_overwrite_first = false;
};

/// How an op's work can be cut into tiles along the first axis.
struct Split {
  enum class Kind : std::uint8_t {
    opaque,       ///< It cannot.
    rows,         ///< A tile of the output needs only the same rows of the cut inputs.
    sum_of_rows,  ///< The output is the sum of the op's results on tiles of the cut inputs.
  };

  Kind kind = Kind::opaque;
  /// The inputs that are cut. Every tile sees the others whole.
  std::vector<std::size_t> cut{};
  /// Tiles with fewer rows than this waste work.
  Index preferred_rows = 1;

  static Split rows(std::vector<std::size_t> cut) { return {Kind::rows, std::move(cut)}; }
  static Split sum_of_rows(std::vector<std::size_t> cut) {
    return {Kind::sum_of_rows, std::move(cut)};
  }
};

/// What a gradient rule is given.
struct Backward {
  const Inputs& inputs;
  const Value& output;
  /// The derivative of the objective by the output.
  const Value& adjoint;
  /// The input whose derivative is wanted.
  std::size_t input;
};

/// A node about to be copied by the compiler, when every size is known.
struct Site {
  Graph& graph;
  const Inputs& inputs;
  const Type& type;
  Index batch_rows;
  /// For each input, whether nothing else reads it.
  const std::vector<bool>& sole_reader;
};

/// A node of a distributed graph, computed so far on one rank's rows.
struct OnRanks {
  const Inputs& inputs;
  const Value& local;
  int rank;
  std::function<Value(Combine, const Value&)> combine;
};

/// An operation with one output. The compiler knows no op by name; it reads only these functions,
/// of which the first three are required. An op is immutable once applied.
class Op {
 public:
  virtual ~Op() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  /// The type of the output. Throws an Error if the inputs do not suit the op.
  [[nodiscard]] virtual Type infer(const Inputs& inputs) const = 0;
  /// Makes the kernel for exact types. It is called while planning, so the kernel need look up
  /// nothing. The output is never empty, although an input may be.
  [[nodiscard]] virtual Kernel kernel(const Signature& signature) const = 0;

  /// Builds the derivative of the objective by one input, or returns an empty Value if it is zero
  /// everywhere. The result may keep axes that the input was broadcast along. The default throws.
  [[nodiscard]] virtual Value gradient(const Backward& at) const;

  /// All settings of the op. An op that gives none, not even an empty list, cannot be compared, and
  /// is never merged with another or folded into a constant.
  [[nodiscard]] virtual std::optional<Attributes> attributes() const { return std::nullopt; }
  [[nodiscard]] virtual Traits traits() const { return {}; }
  /// The default cuts an elementwise op by rows and leaves any other whole.
  [[nodiscard]] virtual Split split(const Signature& signature) const;
  /// A rough running time in nanoseconds, to tell what is worth sharing among threads.
  [[nodiscard]] virtual double cost(const Signature& signature) const;

  /// The result for the rows of all ranks. The default keeps one that still has a batch axis, adds
  /// up a sum over rows, and refuses any other op that consumes the batch.
  [[nodiscard]] virtual Value over_ranks(const OnRanks& at) const;

  /// A cheaper Value that equals this node, or an empty one.
  [[nodiscard]] virtual Value simplify(const Site& /*site*/) const { return {}; }
  /// One node that does the work of this one and of inputs that only it reads, or an empty Value.
  [[nodiscard]] virtual Value fuse(const Site& /*site*/) const { return {}; }
};

/// Adds `op` to the graph of its inputs.
Value apply_op(std::shared_ptr<const Op> op, const Inputs& inputs);

template <std::derived_from<Op> T>
Value apply_op(T op, const Inputs& inputs) {
  return apply_op(std::make_shared<const T>(std::move(op)), inputs);
}

/// The signature of a whole node when `batch` stands for `rows`.
Signature signature_of(const Value& value, Index rows);

}  // namespace weft
