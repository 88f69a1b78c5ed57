#include <weft/ops/arithmetic.hpp>
#include <weft/ops/index.hpp>
#include <weft/ops/kernels/softmax.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/select.hpp>
#include <weft/ops/softmax.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/transpose.hpp>

#include <array>

namespace weft {
namespace {

/// Works along the last axis.
struct Normalize final : BuiltinOp {
  explicit Normalize(Normalization kind) : normalization(kind) {}

  std::string name() const override {
    constexpr std::array names{"softmax", "log_softmax", "logsumexp", "cross_entropy"};
    return names.at(static_cast<std::size_t>(normalization));
  }
  Type infer(const Inputs& inputs) const override {
    const Value& x = inputs[0];
    require_float(x);
    const bool reduces = normalization >= Normalization::logsumexp;
    return {x.shape().axes(0, x.rank() - (reduces ? 1 : 0)), x.dtype()};
  }
  Kernel kernel(const Signature& signature) const override {
    const Shape& shape = signature.inputs[0].shape;
    const Slabs slabs(shape, shape.rank() - 1);
    if (slabs.count == 0) fail("{}: the axis is empty", name());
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
      default:
        return expand_dims(g, -1) * (softmax(x) - one_hot(at.inputs[1], x.shape()[-1], x.dtype()));
    }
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

Value along(Normalization normalization, const Value& x, Axis axis, bool keep_axis = true) {
  const Normalize op(normalization);
  const int position = resolve_axis(op.name(), x, axis);
  Value result = apply_op(op, {swap_axes(x, position, -1)});
  if (result.rank() < x.rank()) result = expand_dims(result, -1);
  result = swap_axes(result, position, -1);
  return keep_axis ? result : squeeze(result, position);
}

}  // namespace

Value softmax(const Value& x, Axis axis) { return along(Normalization::softmax, x, axis); }

Value log_softmax(const Value& x, Axis axis) { return along(Normalization::log_softmax, x, axis); }

Value logsumexp(const Value& x) {
  Value result = x;
  while (result.rank() > 0) result = logsumexp(result, -1);
  return result;
}

Value logsumexp(const Value& x, Axis axis, bool keep_axis) {
  return along(Normalization::logsumexp, x, axis, keep_axis);
}

Value cross_entropy(const Value& logits, const Value& target) {
  const int classes = resolve_axis("cross_entropy", logits, -1);
  if (is_float(target.dtype()) && target.type() == logits.type()) {
    // A class of probability 0 adds nothing, even if its logit is -infinity.
    return -sum(target * maximum(log_softmax(logits), std::numeric_limits<float>::lowest()), -1);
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
