#include <weft/ops/arithmetic.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/elementwise_op.hpp>
#include <weft/ops/kernels/instruction_set.hpp>
#include <weft/ops/support.hpp>

namespace weft::detail {
namespace {

struct UserElementwise final : Op {
  std::string name() const override { return label; }
  Type infer(const Inputs& inputs) const override {
    require_float(inputs[0]);
    for (const Value& input : inputs) require_same_dtype(inputs[0], input);
    return inputs[0].type();
  }
  Kernel kernel(const Signature& signature) const override {
    return [loop = signature.output.dtype == DType::f32 ? in_f32 : in_f64,
            count = signature.output.shape.size()](Operands at) { loop(count, at.pointers); };
  }
  Value gradient(const Backward& at) const override {
    const Value slope = slopes(at.inputs, at.output)[at.input];
    return slope.empty() ? slope : at.adjoint * slope;
  }
  Traits traits() const override { return {.elementwise = true}; }
  double cost(const Signature& signature) const override { return 0.25 * signature.elements(); }

  std::string label;
  ElementLoop in_f32;
  ElementLoop in_f64;
  SlopeRule slopes;
};

}  // namespace

Value apply_elementwise(std::string name, ElementLoop in_f32, ElementLoop in_f64, SlopeRule slopes,
                        Inputs inputs, std::source_location place) {
  const CallSite site(place);
  try {
    const Shape shape = broadcast_shape(inputs);
    for (Value& input : inputs) input = input.shape() == shape ? input : broadcast_to(input, shape);
  } catch (const Error& error) {
    fail("{}: {}", name, error.what());
  }
  UserElementwise op;
  op.label = std::move(name);
  op.in_f32 = std::move(in_f32);
  op.in_f64 = std::move(in_f64);
  op.slopes = std::move(slopes);
  return apply_op(std::move(op), inputs);
}

int vector_bits() {
  const std::string best = instruction_sets().front();
  if (best.starts_with("AVX3")) return 512;
  return best == "AVX2" ? 256 : 128;
}

}  // namespace weft::detail
