#include <weft/ops/arithmetic.hpp>
#include <weft/ops/identity.hpp>
#include <weft/ops/kernels/softmax.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/softmax.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/transpose.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>

namespace weft {
namespace {

/// Works along the last axis.
struct Normalize : BuiltinOp {
  explicit Normalize(Normalization kind) : normalization(kind) {}

  std::string name() const override {
    switch (normalization) {
      case Normalization::softmax: return "softmax";
      case Normalization::log_softmax: return "log_softmax";
      case Normalization::logsumexp: return "logsumexp";
      case Normalization::cross_entropy: return "cross_entropy";
      case Normalization::cross_entropy_slope: return "cross_entropy_slope";
    }
    fail("the normalization {} is unknown", static_cast<int>(normalization));
  }
  Type infer(const Inputs& inputs) const override {
    const Value& x = inputs[0];
    require_float(x);
    const bool reduces =
        normalization == Normalization::logsumexp || normalization == Normalization::cross_entropy;
    return {x.shape().axes(0, x.rank() - (reduces ? 1 : 0)), x.dtype()};
  }
  Kernel kernel(const Signature& signature) const override {
    const Shape& shape = signature.inputs[0].shape;
    const Slabs slabs(shape, shape.rank() - 1);
    if (slabs.count == 0) {
      return dispatch_float(signature.output.dtype, [&]<class T>(T) -> Kernel {
        return [=](Operands at) {
          std::fill_n(at.output<T>(), slabs.outer, -std::numeric_limits<T>::infinity());
        };
      });
    }
    const SoftmaxFunction function = softmax_function(normalization, signature.output.dtype);
    return [=](Operands at) { function(slabs.outer, slabs.count, at.pointers); };
  }
  Value gradient(const Backward& at) const override {
    const Value& x = at.inputs[0];
    const Value& g = at.adjoint;
    switch (normalization) {
      case Normalization::softmax: return at.output * (g - sum(g * at.output, -1, true));
      case Normalization::log_softmax: return g - softmax(x) * sum(g, -1, true);
      case Normalization::logsumexp: return expand_dims(g, -1) * softmax(x);
      case Normalization::cross_entropy:
        return expand_dims(g, -1) *
               apply_op(Normalize(Normalization::cross_entropy_slope), at.inputs);
      default: return Normalize(Normalization::softmax).gradient({at.inputs, softmax(x), g, 0});
    }
  }
  int independent_axes(const Value& node, std::size_t /*input*/) const override {
    return node.input(0).rank() - 1;
  }
  Value over_ranks(const OnRanks& at) const override {
    if (at.inputs[0].shape()[-1] == batch)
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
           (10 + 0.3 * static_cast<double>(shape[-1]));
  }

  Normalization normalization;
};

/// The log_softmax in a loss. Near the optimum its gradient is all that rounding leaves of g - p
/// sum g, whose largest entry has cancelled. A second pass restores that, as the entries must add
/// up to 0.
struct LogSoftmaxOfLoss final : Normalize {
  LogSoftmaxOfLoss() : Normalize(Normalization::log_softmax) {}

  Value gradient(const Backward& at) const override {
    return Normalize::gradient({at.inputs, at.output, Normalize::gradient(at), 0});
  }
};

Value along(Normalization normalization, const Value& x, Axis axis, bool keep_axis = true) {
  const Normalize op(normalization);
  const int position = resolve_axis(op.name(), x, axis);
  if (position == x.rank() - 1 && !(keep_axis && normalization == Normalization::logsumexp))
    return apply_op(op, {x});
  Value result = apply_op(op, {swap_axes(x, position, -1)});
  if (result.rank() < x.rank()) result = expand_dims(result, -1);
  result = swap_axes(result, position, -1);
  return keep_axis ? result : squeeze(result, position);
}

}  // namespace

Value softmax(const Traced& x, Axis axis) {
  const CallSite site(x.place);
  return along(Normalization::softmax, x, axis);
}

Value log_softmax(const Traced& x, Axis axis) {
  const CallSite site(x.place);
  return along(Normalization::log_softmax, x, axis);
}

Value logsumexp(const Traced& x) {
  const CallSite site(x.place);
  Value result = identity(x);
  while (result.rank() > 0) result = logsumexp(result, -1);
  return result;
}

Value logsumexp(const Traced& x, Axis axis, bool keep_axis) {
  const CallSite site(x.place);
  return along(Normalization::logsumexp, x, axis, keep_axis);
}

Value cross_entropy(const Traced& logits, const Traced& target) {
  const CallSite site(logits.place);
  const int classes = resolve_axis("cross_entropy", logits, -1);
  if (is_float(target.dtype()) && target.type() == logits.type()) {
    // A class of probability 0 adds nothing, even if its logit is -infinity.
    return -sum(weigh_finite_slopes(apply_op(LogSoftmaxOfLoss(), {logits}), target), -1);
  }
  const Type labels{logits.shape().axes(0, classes), DType::i32};
  if (target.type() != labels) {
    fail("cross_entropy: logits {} need labels of {} or probabilities of {}, but {} is {}", logits,
         labels, logits.type(), target.label(), target.type());
  }
  return apply_op(Normalize(Normalization::cross_entropy),
                  {logits, checked_indices("cross_entropy", target, logits.shape()[classes])});
}

}  // namespace weft
