#pragma once

#include <weft/graph/op.hpp>

namespace weft::detail {

/// The derivative of the objective by one node, and where that is known to be zero.
///
/// Behind a `where`, or a weight of 0, the objective ignores some elements. Their adjoint must stay
/// zero even if a slope further back is infinite or NaN, while any other 0 times infinity is NaN.
struct Adjoint {
  Value value{};
  /// If not empty, the elements are ignored wherever this is zero. It passes through elementwise
  /// ops.
  Value mask{};
  /// The same for whole rows. It has the node's leading axes, and passes through any op that keeps
  /// those apart.
  Value live_rows{};
  /// Whether the zeros come from weights. The adjoint then has a derivative by those even there, so
  /// only what is not finite may be cleared.
  bool is_weighted = false;
};

/// A second base for a TupleOp whose rule follows masks itself, as that of a loop must.
class CarriesMasks {
 public:
  virtual ~CarriesMasks() = default;

  /// As TupleOp::gradients, from the whole of each output's adjoint. Each has its input's type.
  [[nodiscard]] virtual std::vector<Adjoint> adjoints(const JointBackward& at,
                                                      const std::vector<Adjoint>& given) const = 0;
};

struct Seed {
  Value node;
  Adjoint adjoint;
};

/// The reverse sweep of grad.cpp: the adjoint of each of `xs`, given those of some later nodes.
std::vector<Adjoint> sweep_back(const std::vector<Seed>& seeds, const std::vector<Value>& xs);

/// Whether each position along the `leading` axes of a node comes from the same one of an input
/// alone.
bool keeps_rows_apart(const Value& node, std::size_t input, const Shape& leading);

/// What `node` adds to the adjoint of one of its inputs. The value is empty if that is nothing.
Adjoint pull_back(const Value& node, const Inputs& inputs, const Adjoint& adjoint,
                  std::size_t input);

/// The same for all the `wanted` inputs of a TupleOp, from the adjoint of each output.
std::vector<Adjoint> pull_back_jointly(const Value& tuple, const std::vector<Adjoint>& adjoints,
                                       const std::vector<bool>& wanted);

/// The terms that a node's readers have added to its adjoint so far.
class Terms {
 public:
  void add(const Adjoint& term);
  const Adjoint& total();

 private:
  void add_dense(const Adjoint& term);

  Adjoint dense_;
  /// These are mostly zeros. Adding them one by one would take time for all of the node at each of
  /// its slices or lookups.
  std::vector<Value> pads_;
  std::vector<Value> scatters_;
  Value pad_rows_;
  bool is_weighted_ = false;
};

}  // namespace weft::detail
