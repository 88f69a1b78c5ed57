#include <weft/graph/kernels/instruction_set.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/elementwise_op.hpp>
#include <weft/ops/support.hpp>

namespace weft::detail {
namespace {

struct UserElementwise final : Op {
  explicit UserElementwise(ElementwiseRule given) : rule(std::move(given)) {}

  std::string name() const override { return rule.name; }
  Type infer(const Inputs& inputs) const override {
    require_float(inputs[0]);
    for (const Value& input : inputs) require_same_dtype(inputs[0], input);
    return {broadcast_shape(inputs), inputs[0].dtype()};
  }
  Kernel kernel(const Signature& signature) const override {
    std::uint64_t repeated = 0;
    for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
      if (signature.inputs[i].shape.size() == 1) repeated |= std::uint64_t{1} << i;
    }
    return [&loop = signature.output.dtype == DType::f32 ? rule.in_f32 : rule.in_f64, repeated,
            count = signature.output.shape.size()](Operands at) {
      loop(count, at.pointers, repeated);
    };
  }
  Value gradient(const Backward& at) const override {
    Inputs inputs = at.inputs;
    for (Value& input : inputs) {
      if (input.shape() != at.output.shape()) input = broadcast_to(input, at.output.shape());
    }
    const Value slope = rule.slopes(inputs, at.output)[at.input];
    return slope.empty() ? slope : at.adjoint * slope;
  }
  Value vmap(const Mapping& at) const override {
    Inputs inputs = at.inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].shape().elements() == 1) continue;
      while (at.is_mapped[i] && inputs[i].rank() <= at.node.rank())
        inputs[i] = expand_dims(inputs[i], 1);
      inputs[i] = broadcast_to(inputs[i], join({at.rows}, at.node.shape()));
    }
    return reshape(apply_op(at.node.node().op, inputs), join({at.rows}, at.node.shape()));
  }
  Traits traits() const override {
    return {.elementwise = true, .never_throws = rule.never_throws};
  }
  double cost(const Signature& signature) const override {
    return 0.25 * static_cast<double>(signature.output.shape.size());
  }

  ElementwiseRule rule;
};

}  // namespace

Value apply_elementwise(ElementwiseRule rule, Inputs inputs, std::source_location place) {
  const CallSite site(place);
  try {
    // The loop reads a single number where it lies.
    const Shape shape = broadcast_shape(inputs);
    for (Value& input : inputs) {
      const bool is_number = input.shape().elements() == 1;
      if (input.shape() != shape && !is_number) input = broadcast_to(input, shape);
    }
  } catch (const Error& error) {
    fail("{}: {}", rule.name, error.what());
  }
  return apply_op(UserElementwise(std::move(rule)), inputs);
}

int vector_bits() { return std::max(8 * x86_vector_bytes(), 128); }

}  // namespace weft::detail
