#include <weft/graph/kernels/order.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/identity.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/softmax.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/transpose.hpp>
#include <weft/ops/variants.hpp>

#include <limits>

namespace weft {
namespace {

/// The terms that all of a row's normalisations are made of. Those that a result does not use cost
/// nothing, and a loss shares its own with its gradient if they are in one region.
class Logits {
 public:
  Logits(Expression& terms, TermId logits, int axis)
      : terms_(terms),
        axis_(axis),
        type_(terms[logits].type),
        x_(logits),
        // Subtracting the largest logit, if it is finite, keeps the exponentials in range.
        shift_(apply(kinds::finite_unless, {fold(Reduction::max, x_), number(0)})),
        shifted_(apply(kinds::subtract, {x_, shift_})),
        powers_(apply(kinds::exp, {shifted_})) {}

  TermId softmax() { return apply(kinds::multiply, {powers_, scale()}); }

  TermId log_softmax() {
    // The logarithm is negative only if every logit is -infinity.
    return apply(kinds::subtract, {shifted_, apply(kinds::relu, {log_total()})});
  }

  TermId logsumexp() { return apply(kinds::add, {shift_, log_total()}); }

  TermId cross_entropy(TermId labels) {
    const TermId own = fold(Reduction::sum, apply(kinds::keep, {x_, is_label(labels)}));
    return apply(kinds::add, {apply(kinds::subtract, {shift_, own}), log_total()});
  }

  /// The softmax, less 1 at the label. That entry is minus the sum of the others, which holds where
  /// p - 1 has rounded to 0.
  TermId cross_entropy_slope(TermId labels) {
    const TermId own = apply(kinds::negate, {sum_except(is_label(labels))});
    return apply(kinds::multiply, {apply(kinds::where, {is_label(labels), own, powers_}), scale()});
  }

 private:
  TermId apply(const FunctionKind& kind, std::vector<TermId> arguments) {
    return terms_.call(kind.function, std::move(arguments));
  }
  TermId number(double value) { return terms_.number(value, {{}, type_.dtype}); }
  TermId fold(Reduction reduction, TermId x) {
    const Index count = type_.shape[axis_];
    if (type_.shape.axes(axis_ + 1).size() == 1)
      return terms_.fold({reduction}, x, axis_, axis_ + 1);
    // Down columns, a Fold is one chain.
    std::vector<TermId> parts;
    for (Index first = 0; first < count; first += longest_chain) {
      const TermId block = terms_.slice(x, axis_, first, std::min(first + longest_chain, count));
      parts.push_back(terms_.fold({reduction}, block, axis_, axis_ + 1));
    }
    return parts.size() == 1
               ? parts[0]
               : terms_.fold({reduction}, terms_.join(parts, axis_), axis_, axis_ + 1);
  }
  TermId sum_except(TermId mask) {
    return fold(Reduction::sum, apply(kinds::where, {mask, number(0), powers_}));
  }

  TermId is_label(TermId labels) {
    const Index classes = type_.shape[-1];
    const DType exact = classes <= Index{1} << 24 ? type_.dtype : DType::f64;
    const TermId label = terms_.convert(terms_.reshape(labels, type_.shape.with(-1, 1)), exact);
    return terms_.convert(apply(kinds::equal, {terms_.positions(classes, exact), label}),
                          type_.dtype);
  }

  /// What makes the powers add up to 1; 0 if all of them are 0.
  TermId scale() {
    const TermId total = fold(Reduction::sum, powers_);
    return apply(kinds::keep, {apply(kinds::divide, {number(1), total}), total});
  }

  /// The logarithm of the powers' sum. The 1 of the largest is kept out of that sum, or it would
  /// round away the others.
  TermId log_total() {
    const TermId is_largest = apply(kinds::equal, {x_, shift_});
    const TermId ties = apply(kinds::subtract, {fold(Reduction::sum, is_largest), number(1)});
    return apply(kinds::log1p, {apply(kinds::add, {sum_except(is_largest), ties})});
  }

  Expression& terms_;
  int axis_;
  Type type_;
  TermId x_;
  TermId shift_;
  TermId shifted_;
  TermId powers_;
};

/// A cross-entropy and its slope work along the last axis, and take a valid label for each row too.
struct Normalize final : ExpressedOp {
  explicit Normalize(const OpKind& kind, int from_the_end = -1)
      : ExpressedOp(kind), axis(from_the_end) {}

  /// The axis is an attribute only if it is not the last.
  static std::shared_ptr<const Op> make(const OpKind& kind, const Attributes& attributes) {
    return attributes.empty() ? std::make_shared<Normalize>(kind)
                              : kind_of<Normalize, int>({}).make(kind, attributes);
  }
  std::optional<Attributes> attributes() const override {
    return axis == -1 ? Attributes() : Attributes{{"axis", axis}};
  }
  std::vector<std::string> shown_arguments(std::vector<std::string> operands) const override {
    if (axis != -1) operands.push_back(fmt::format("{}", axis));
    return operands;
  }

  [[nodiscard]] bool is(const OpKind& other) const { return &kind() == &other; }

  Type infer(const Inputs& inputs) const override {
    const Value& x = inputs[0];
    require_float(x);
    const bool reduces = is(kinds::logsumexp) || is(kinds::cross_entropy);
    const int position = x.rank() + axis;
    return {reduces ? join(x.shape().axes(0, position), x.shape().axes(position + 1)) : x.shape(),
            x.dtype()};
  }
  TermId express(Expression& terms, std::span<const TermId> inputs,
                 const Signature& signature) const override {
    if (signature.inputs[0].shape[axis] == 0)
      return terms.number(-std::numeric_limits<double>::infinity(), signature.output);
    Logits logits(terms, inputs[0], signature.inputs[0].shape.resolve(axis));
    if (is(kinds::softmax)) return logits.softmax();
    if (is(kinds::logsumexp)) return logits.logsumexp();
    if (is(kinds::cross_entropy)) return logits.cross_entropy(inputs[1]);
    return is(kinds::cross_entropy_slope) ? logits.cross_entropy_slope(inputs[1])
                                          : logits.log_softmax();
  }
  Value gradient(const Backward& at) const override {
    const Value& x = at.inputs[0];
    const Value& g = at.adjoint;
    const auto through_logarithm = [&](const Value& adjoint) {
      return adjoint - softmax(x, axis) * sum(adjoint, axis, true);
    };
    if (is(kinds::log_softmax)) return through_logarithm(g);
    // Near a loss's optimum, one pass leaves only rounding of the largest entry. A second restores
    // it, as the entries must add up to 0.
    if (is(kinds::log_softmax_of_loss)) return through_logarithm(through_logarithm(g));
    if (is(kinds::logsumexp)) return expand_dims(g, axis) * softmax(x, axis);
    if (is(kinds::cross_entropy))
      return expand_dims(g, axis) * apply_op(Normalize(kinds::cross_entropy_slope), at.inputs);
    const Value p = is(kinds::softmax) ? at.output : softmax(x, axis);
    return p * (g - sum(g * p, axis, true));
  }
  Value vmap(const Mapping& at) const override { return with_leading_rows(at); }
  int independent_axes(const Value& node, std::size_t /*input*/) const override {
    return node.input(0).rank() + axis;
  }
  Value over_ranks(const OnRanks& at) const override {
    if (counts_rows(at.inputs[0].shape()[axis]))
      fail("{} runs along the rows, so it cannot be distributed", at.local);
    return at.local;
  }
  Split split(const Signature& signature) const override {
    if (signature.inputs[0].shape.rank() + axis == 0) return {};
    return signature.inputs.size() == 1 ? Split::rows({0}) : Split::rows({0, 1});
  }
  double cost(const Signature& signature) const override {
    const Shape& shape = signature.inputs[0].shape;
    if (axis != -1) return 0.3 * static_cast<double>(shape.size());
    return static_cast<double>(shape.axes(0, shape.rank() - 1).size()) *
           (4 + 0.3 * static_cast<double>(shape[-1]));
  }

  int axis;
};

Value along(const OpKind& kind, const Value& x, Axis axis, bool keep_axis = true) {
  const int position = resolve_axis(kind.name, x, axis);
  // A long axis goes last. Any other is folded where it is, as a sum down columns.
  constexpr Index longest_across = 8 * longest_chain;
  if (position == x.rank() - 1 || x.shape()[position] <= longest_across) {
    const Value result = apply_op(Normalize(kind, position - x.rank()), {x});
    return keep_axis && result.rank() < x.rank() ? expand_dims(result, position) : result;
  }
  const Normalize op(kind);
  Value result = apply_op(op, {swap_axes(x, position, -1)});
  if (result.rank() < x.rank()) result = expand_dims(result, -1);
  result = swap_axes(result, position, -1);
  return keep_axis ? result : squeeze(result, position);
}

}  // namespace

constinit const OpKind kinds::softmax{"softmax", Normalize::make};
constinit const OpKind kinds::log_softmax{"log_softmax", Normalize::make};
constinit const OpKind kinds::log_softmax_of_loss{"log_softmax_of_loss", Normalize::make};
constinit const OpKind kinds::logsumexp{"logsumexp", Normalize::make};
constinit const OpKind kinds::cross_entropy{"cross_entropy", Normalize::make};
constinit const OpKind kinds::cross_entropy_slope{"cross_entropy_slope", Normalize::make};

int axis_of_normalization(const Value& x) { return x.op_as<Normalize>()->axis; }

Value softmax(const Traced& x, Axis axis) {
  const CallSite site(x.place);
  return along(kinds::softmax, x, axis);
}

Value log_softmax(const Traced& x, Axis axis) {
  const CallSite site(x.place);
  return along(kinds::log_softmax, x, axis);
}

Value logsumexp(const Traced& x) {
  const CallSite site(x.place);
  Value result = identity(x);
  while (result.rank() > 0) result = logsumexp(result, -1);
  return result;
}

Value logsumexp(const Traced& x, Axis axis, bool keep_axis) {
  const CallSite site(x.place);
  return along(kinds::logsumexp, x, axis, keep_axis);
}

Value cross_entropy(const Traced& logits, const Traced& target) {
  const CallSite site(logits.place);
  const int classes = resolve_axis("cross_entropy", logits, -1);
  if (is_float(target.dtype()) && target.type() == logits.type()) {
    // A class of probability 0 adds nothing, even if its logit is -infinity.
    return -sum(
        weigh_finite_slopes(apply_op(Normalize(kinds::log_softmax_of_loss), {logits}), target), -1);
  }
  const Type labels{logits.shape().axes(0, classes), DType::i32};
  if (target.type() != labels) {
    fail("cross_entropy: logits {} need labels of {} or probabilities of {}, but {} is {}", logits,
         labels, logits.type(), target.label(), target.type());
  }
  return apply_op(Normalize(kinds::cross_entropy),
                  {logits, checked_indices("cross_entropy", target, logits.shape()[classes])});
}

}  // namespace weft
