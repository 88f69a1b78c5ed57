#include <weft/graph/op.hpp>

#include <algorithm>
#include <cstring>

namespace weft {

Value Op::gradient(const Backward& at) const {
  fail("op {} has no gradient rule, but {} depends on it; give it one, or use stop_gradient",
       name(), at.inputs[at.input].label());
}

Split Op::split(const Signature& signature) const {
  const Shape& shape = signature.output.shape;
  if (!traits().elementwise || shape.rank() == 0) return {};
  Split split = Split::rows({});
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    const Shape& input = signature.inputs[i].shape;
    if (input.rank() == shape.rank() && input[0] == shape[0]) split.cut.push_back(i);
  }
  return split;
}

Value Op::over_ranks(const OnRanks& at) const {
  const auto has_rows = [](const Value& value) { return value.shape().has_batch(); };
  if (traits().view || has_rows(at.local) ||
      std::none_of(at.inputs.begin(), at.inputs.end(), has_rows))
    return at.local;
  if (split(signature_of(at.local, 2)).kind == Split::Kind::sum_of_rows)
    return at.combine(Combine::sum, at.local);
  fail("{} needs all rows at once, so it cannot be distributed", at.local);
}

double Op::cost(const Signature& signature) const { return signature.elements(); }

double Signature::elements() const {
  Index count = output.shape.size();
  for (const Type& input : inputs) count += input.shape.size();
  return static_cast<double>(count);
}

Kernel copy_kernel(const Signature& signature) {
  return [bytes = signature.output.bytes()](Operands at) {
    std::memmove(at.output<void>(), at.input<void>(0), bytes);
  };
}

Value apply_op(std::shared_ptr<const Op> op, const Inputs& inputs) {
  if (inputs.empty()) fail("{}: there are no inputs", op->name());
  if (!inputs[0]) fail("{}: a Value is empty; assign it a node of the graph first", op->name());
  return inputs[0].graph().apply(std::move(op), inputs);
}

Signature signature_of(const Value& value, Index rows) {
  Signature signature{{}, value.type().with_batch(rows), rows};
  for (const Value& input : value.inputs())
    signature.inputs.push_back(input.type().with_batch(rows));
  return signature;
}

}  // namespace weft
