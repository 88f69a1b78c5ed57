#include <weft/autodiff/custom_gradient.hpp>
#include <weft/graph/transform.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/support.hpp>

namespace weft {
namespace {

/// Its first input, as a node of its own through which no derivative passes.
struct Alias : BuiltinOp {
  std::string name() const override { return "alias"; }
  Type infer(const Inputs& inputs) const override { return inputs[0].type(); }
  Kernel kernel(const Signature& signature) const override { return copy_kernel(signature); }
  Value gradient(const Backward& /*at*/) const override { return {}; }
  Traits traits() const override { return {.view = true, .never_throws = true}; }
};

struct StopGradient final : Alias {
  std::string name() const override { return "stop_gradient"; }
};

/// The rule is kept as nodes rather than as a function, which could own the graph that owns it.
/// The inputs are: the result; stand-ins for the output and the adjoint; the declared inputs; and
/// the derivative by each of those, in terms of the stand-ins.
struct CustomGradient final : Alias {
  static constexpr std::size_t first_declared = 3;

  std::string name() const override { return "custom_gradient"; }
  Value gradient(const Backward& at) const override {
    const std::size_t count = (at.inputs.size() - first_declared) / 2;
    if (at.input < first_declared || at.input >= first_declared + count) return {};
    return substitute(at.inputs[at.input + count],
                      {{at.inputs[1], at.output}, {at.inputs[2], at.adjoint}});
  }
};

}  // namespace

Value stop_gradient(const Value& x) { return apply_op(StopGradient(), {x}); }

bool is_stop_gradient(const Value& x) { return x.op_as<StopGradient>() != nullptr; }

Value custom_gradient(const Value& result, const Inputs& inputs,
                      const std::function<Value(const Backward&)>& rule) {
  const Value output = apply_op(Alias(), {result});
  const Value adjoint = apply_op(Alias(), {ones_like(result)});
  Inputs all{result, output, adjoint};
  all.insert(all.end(), inputs.begin(), inputs.end());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Value term = is_float(inputs[i].dtype()) ? rule({inputs, output, adjoint, i}) : Value();
    all.push_back(term ? term : zeros_like(inputs[i]));
  }
  return apply_op(CustomGradient(), all);
}

}  // namespace weft
