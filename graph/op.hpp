#pragma once

#include <weft/graph/graph.hpp>
#include <weft/graph/kernel.hpp>
#include <weft/graph/sizes.hpp>

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace weft {

/// The nodes that an op is applied to.
using Inputs = std::vector<Value>;

/// A setting's value, which `std::get` and `std::visit` read.
struct AttributeValue
    : std::variant<double, Index, bool, std::string, DType, Shape, std::vector<Index>> {
  using variant::variant;

  /// Any other integer, and any other enumeration, is held as an Index.
  template <class T>
    requires(!std::constructible_from<variant, T> && (std::integral<T> || std::is_enum_v<T>))
  AttributeValue(T whole) : variant(static_cast<Index>(whole)) {}
  /// It is held as an Index.
  AttributeValue(Size size) : variant(Index{size}) {}
  /// It is held as a double.
  AttributeValue(std::same_as<long double> auto number) : variant(static_cast<double>(number)) {}
  /// It is held as a string.
  AttributeValue(std::same_as<std::string_view> auto text) : variant(std::string(text)) {}
  /// It is held as a list of Index.
  AttributeValue(const std::same_as<std::vector<int>> auto& list)
      : variant(std::vector<Index>(list.begin(), list.end())) {}
};

/// A setting that, with the inputs and the output type, determines an op's result.
struct Attribute {
  std::string name;        ///< Unique within the op.
  AttributeValue value{};  ///< A number, a flag, text, an element type, a shape or a list.

  /// Whether the names, the types and the values are equal.
  bool operator==(const Attribute&) const = default;
};
/// All of an op's settings.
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
  /// It draws random numbers, and has `redraw`. Its first input is its draw count. Any others are
  /// not read: they tie the draw to nodes, so that only a copy over other nodes draws anew.
  bool random = false;
};

/// How an op's work can be cut into tiles along the first axis.
struct Split {
  /// How tiles make up the whole.
  enum class Kind : std::uint8_t {
    opaque,       ///< It cannot.
    rows,         ///< A tile of the output needs only the same rows of the cut inputs.
    sum_of_rows,  ///< The output is the sum of the op's results on tiles of the cut inputs.
  };

  Kind kind = Kind::opaque;  ///< The default keeps the op whole.
  /// The inputs that are cut. Every tile sees the others whole.
  std::vector<std::size_t> cut{};
  /// Tiles with fewer rows than this waste work. A sum is taken in blocks of this many rows,
  /// rounded up to a power of two; by default their size follows from the op's cost.
  Index preferred_rows = 1;

  /// A split of Kind::rows that cuts these inputs.
  static Split rows(std::vector<std::size_t> cut) { return {Kind::rows, std::move(cut)}; }
  /// A split of Kind::sum_of_rows that cuts these inputs.
  static Split sum_of_rows(std::vector<std::size_t> cut) {
    return {Kind::sum_of_rows, std::move(cut)};
  }
};

/// What a gradient rule is given.
struct Backward {
  const Inputs& inputs;  ///< Those of the node.
  const Value& output;   ///< The node itself.
  /// The derivative of the objective by the output.
  const Value& adjoint;
  /// The input whose derivative is wanted.
  std::size_t input;
  /// If not empty, the objective ignores the output's rows where this is 0. It has the output's
  /// leading axes. Such rows may hold NaN, so a rule that sums over rows should leave them out.
  Value live_rows{};
};

/// What the gradient rule of a TupleOp is given.
struct JointBackward {
  const Inputs& inputs;   ///< Those of the op.
  const Inputs& outputs;  ///< All of them.
  /// The derivative of the objective by each output. It is empty for one that the objective does
  /// not depend on.
  const Inputs& adjoints;
  /// For each input, whether its derivative is wanted.
  const std::vector<bool>& wanted;
  /// As Backward::live_rows, for all the outputs together.
  Value live_rows{};
};

/// A formula that equals a node, but holds where the node's own steps overflow or cancel.
struct Restatement {
  /// A new node.
  Value value;
  Value source;                 ///< The one node that both are computed from.
  std::vector<Value> bypassed;  ///< The nodes between `source` and the restated one.
};

/// A node about to be copied by the compiler, when every size is known.
struct Site {
  Graph& graph;          ///< Where the copy goes.
  const Inputs& inputs;  ///< The copies of the node's inputs.
  const Type& type;      ///< What a replacement must have.
  Index batch_rows;      ///< The size that `batch` stands for.
  /// For each input, whether nothing else reads it.
  const std::vector<bool>& sole_reader;
};

/// A node of a distributed graph, computed so far on one rank's rows.
struct OnRanks {
  const Inputs& inputs;  ///< Those of the node.
  const Value& local;    ///< The result on this rank's rows.
  int rank;              ///< This rank's number.
  /// Builds the sum or the extreme of a node over all ranks.
  std::function<Value(Combine, const Value&)> combine;
};

/// A node of a function that `vmap` applies to each row.
struct Mapping {
  const Value& node;  ///< As it is for one row.
  /// Its inputs. Those that differ from row to row have gained a first axis of rows.
  const Inputs& inputs;
  /// For each input, whether it has.
  const std::vector<bool>& is_mapped;
  Index rows;  ///< The size of that axis.
  /// An input with that axis, along which it is repeated if need be.
  std::function<Value(std::size_t input)> for_each_row;
};

class TupleOp;

/// An operation with one output. The compiler knows no op by name; it reads only these functions,
/// of which the first three are required. An op is immutable once applied.
class Op {
 public:
  virtual ~Op() = default;

  /// What messages and pictures call it.
  [[nodiscard]] virtual std::string name() const = 0;
  /// The type of the output. Throws an Error if the inputs do not suit the op.
  [[nodiscard]] virtual Type infer(const Inputs& inputs) const = 0;
  /// Makes the kernel for exact types. It is called while planning, so the kernel need look up
  /// nothing. The output is never empty, although an input may be.
  [[nodiscard]] virtual Kernel kernel(const Signature& signature) const = 0;
  /// The working memory that the kernel needs in `Operands::scratch`. A kernel should keep nothing
  /// large on the stack, since it runs on the caller's thread too.
  [[nodiscard]] virtual Index scratch_bytes(const Signature& /*signature*/) const { return 0; }

  /// Builds the derivative of the objective by one input, or returns an empty Value if it is zero
  /// everywhere. The result may keep axes that the input was broadcast along. The default throws.
  [[nodiscard]] virtual Value gradient(const Backward& at) const;

  /// How many leading axes `node` shares with one of its inputs, such that each position along them
  /// depends on that position alone. The default is 1 for an input that `split` cuts by rows.
  [[nodiscard]] virtual int independent_axes(const Value& node, std::size_t input) const;

  /// The settings of the op. An op that gives none, not even an empty list, is not known to be a
  /// function of its inputs, and is never merged with another or folded into a constant.
  [[nodiscard]] virtual std::optional<Attributes> attributes() const { return std::nullopt; }
  /// Whether two ops of this class with equal attributes are certain to be equal. Nothing can check
  /// that, so by default nodes are merged only if they share one op.
  [[nodiscard]] virtual bool attributes_are_complete() const { return false; }
  /// What it promises the compiler. `check_op` tests each promise.
  [[nodiscard]] virtual Traits traits() const { return {}; }
  /// The default cuts an elementwise op by rows and leaves any other whole.
  [[nodiscard]] virtual Split split(const Signature& signature) const;
  /// A rough running time in nanoseconds, to tell what is worth sharing among threads.
  [[nodiscard]] virtual double cost(const Signature& signature) const;

  /// The result for the rows of all ranks. The default keeps one that goes row by row, adds up a
  /// sum over rows, and refuses any other op that has to do with rows.
  [[nodiscard]] virtual Value over_ranks(const OnRanks& at) const;

  /// The results for all rows of a `vmap` at once, along a new first axis. A TupleOp gives the
  /// first output of another. With an empty Value, `vmap` loops over the rows.
  [[nodiscard]] virtual Value vmap(const Mapping& /*at*/) const { return {}; }

  /// For a random op: a node like `node` on these inputs, with a stream of its own.
  [[nodiscard]] virtual Value redraw(const Value& /*node*/, const Inputs& /*inputs*/) const {
    return {};
  }
  /// Unlike `simplify`, this changes results, so every way to run or differentiate a node asks it.
  [[nodiscard]] virtual std::optional<Restatement> restate(const Value& /*node*/) const {
    return std::nullopt;
  }

  /// \private For one of Weft's own ops, an address that tells its kind; for any other, null.
  [[nodiscard]] virtual const void* kind_key() const { return nullptr; }
  /// \private Itself, if it is a TupleOp.
  [[nodiscard]] virtual const TupleOp* as_tuple() const { return nullptr; }
  /// \private The op with numbers in place of its symbolic attributes, or null if its signature
  /// tells a kernel all that it needs. Throws if the sizes do not suit it.
  [[nodiscard]] virtual std::shared_ptr<const Op> with_sizes(const Sizes& /*sizes*/,
                                                             const Inputs& /*inputs*/) const {
    return nullptr;
  }
  /// \private A faster form for exact sizes that takes its sums in another order, or an empty
  /// Value. That changes bits, so the interpreter asks it too.
  [[nodiscard]] virtual Value regroup(const Inputs& /*inputs*/, const Type& /*type*/) const {
    return {};
  }

  /// A cheaper Value that equals this node, or an empty one.
  [[nodiscard]] virtual Value simplify(const Site& /*site*/) const { return {}; }
  /// One node that does the work of this one and of inputs that only it reads, or an empty Value.
  /// Built-in ops have no need of it, as they fuse into regions.
  [[nodiscard]] virtual Value fuse(const Site& /*site*/) const { return {}; }
};

/// An operation with several outputs, which one kernel writes. Its `split` applies to all of them,
/// and one that sums over rows runs whole.
class TupleOp : public Op {
 public:
  /// The type of each output. Throws an Error if the inputs do not suit the op.
  [[nodiscard]] virtual std::vector<Type> infer_outputs(const Inputs& inputs) const = 0;
  /// Builds the derivative of the objective by each input, as Op::gradient does for one. Those that
  /// are not wanted may be empty. The default throws.
  [[nodiscard]] virtual std::vector<Value> gradients(const JointBackward& at) const;

  /// That of the first output.
  [[nodiscard]] Type infer(const Inputs& inputs) const final;
  /// By way of the first output alone.
  [[nodiscard]] Value gradient(const Backward& at) const final;
  /// It can be distributed only if it goes row by row.
  [[nodiscard]] Value over_ranks(const OnRanks& at) const final;
  /// \private
  [[nodiscard]] const TupleOp* as_tuple() const final { return this; }
};

/// Adds `op` to the graph of its inputs.
Value apply_op(std::shared_ptr<const Op> op, const Inputs& inputs,
               std::source_location place = WEFT_HERE);

/// The same for an op that no other node shares.
template <std::derived_from<Op> T>
Value apply_op(T op, const Inputs& inputs, std::source_location place = WEFT_HERE) {
  return apply_op(std::make_shared<const T>(std::move(op)), inputs, place);
}

/// Adds an op with several outputs to the graph of its inputs, and gives those outputs.
std::vector<Value> apply_tuple_op(std::shared_ptr<const TupleOp> op, const Inputs& inputs,
                                  std::source_location place = WEFT_HERE);

/// The same for an op that no other node shares.
template <std::derived_from<TupleOp> T>
std::vector<Value> apply_tuple_op(T op, const Inputs& inputs,
                                  std::source_location place = WEFT_HERE) {
  return apply_tuple_op(std::make_shared<const T>(std::move(op)), inputs, place);
}

}  // namespace weft
