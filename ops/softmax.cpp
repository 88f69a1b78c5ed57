#include <weft/ops/arithmetic.hpp>
#include <weft/ops/identity.hpp>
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
  Logits(Expression& terms, TermId logits)
      : terms_(terms),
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
    return terms_.fold({reduction}, x, type_.shape.rank() - 1, type_.shape.rank());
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
  Type type_;
  TermId x_;
  TermId shift_;
  TermId shifted_;
  TermId powers_;
};

/// Works along the last axis. A cross-entropy and its slope take a valid label for each row too.
struct Normalize final : ExpressedOp {
  using ExpressedOp::ExpressedOp;

  [[nodiscard]] bool is(const OpKind& other) const { return &kind() == &other; }

  Type infer(const Inputs& inputs) const override {
    const Value& x = inputs[0];
    require_float(x);
    const bool reduces = is(kinds::logsumexp) || is(kinds::cross_entropy);
    return {x.shape().axes(0, x.rank() - (reduces ? 1 : 0)), x.dtype()};
  }
  TermId express(Expression& terms, std::span<const TermId> inputs,
                 const Signature& signature) const override {
    if (signature.inputs[0].shape[-1] == 0)
      return terms.number(-std::numeric_limits<double>::infinity(), signature.output);
    Logits logits(terms, inputs[0]);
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
      return adjoint - softmax(x) * sum(adjoint, -1, true);
    };
    if (is(kinds::log_softmax)) return through_logarithm(g);
    // Near a loss's optimum, one pass leaves only rounding of the largest entry. A second restores
    // it, as the entries must add up to 0.
    if (is(kinds::log_softmax_of_loss)) return through_logarithm(through_logarithm(g));
    if (is(kinds::logsumexp)) return expand_dims(g, -1) * softmax(x);
    if (is(kinds::cross_entropy))
      return expand_dims(g, -1) * apply_op(Normalize(kinds::cross_entropy_slope), at.inputs);
    const Value p = is(kinds::softmax) ? at.output : softmax(x);
    return p * (g - sum(g * p, -1, true));
  }
  Value vmap(const Mapping& at) const override { return with_leading_rows(at); }
  int independent_axes(const Value& node, std::size_t /*input*/) const override {
    return node.input(0).rank() - 1;
  }
  Value over_ranks(const OnRanks& at) const override {
    if (counts_rows(at.inputs[0].shape()[-1]))
      fail("{} runs along the rows, so it cannot be distributed", at.local);
    return at.local;
  }
  Split split(const Signature& signature) const override {
    if (signature.inputs[0].shape.rank() == 1) return {};
    return signature.inputs.size() == 1 ? Split::rows({0}) : Split::rows({0, 1});
  }
  double cost(const Signature& signature) const override {
    const Shape& shape = signature.inputs[0].shape;
    return static_cast<double>(shape.axes(0, shape.rank() - 1).size()) *
           (4 + 0.3 * static_cast<double>(shape[-1]));
  }
};

Value along(const OpKind& kind, const Value& x, Axis axis, bool keep_axis = true) {
  const Normalize op(kind);
  const int position = resolve_axis(kind.name, x, axis);
  if (position == x.rank() - 1 && !(keep_axis && op.is(kinds::logsumexp))) return apply_op(op, {x});
  Value result = apply_op(op, {swap_axes(x, position, -1)});
  if (result.rank() < x.rank()) result = expand_dims(result, -1);
  result = swap_axes(result, position, -1);
  return keep_axis ? result : squeeze(result, position);
}

}  // namespace

constinit const OpKind kinds::softmax = kind_of<Normalize>("softmax");
constinit const OpKind kinds::log_softmax = kind_of<Normalize>("log_softmax");
constinit const OpKind kinds::log_softmax_of_loss = kind_of<Normalize>("log_softmax_of_loss");
constinit const OpKind kinds::logsumexp = kind_of<Normalize>("logsumexp");
constinit const OpKind kinds::cross_entropy = kind_of<Normalize>("cross_entropy");
constinit const OpKind kinds::cross_entropy_slope = kind_of<Normalize>("cross_entropy_slope");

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
