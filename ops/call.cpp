#include <weft/ops/broadcast.hpp>
#include <weft/ops/call.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/sparse_rows.hpp>

#include <algorithm>

namespace weft {
namespace {

/// Every built-in elementwise function is this one op.
struct FunctionCall final : ExpressedOp {
  explicit FunctionCall(const FunctionKind& kind) : ExpressedOp(kind), of(kind) {}

  Type infer(const Inputs& inputs) const override {
    for (const Value& input : inputs) require_same_dtype(inputs[0], input);
    if (of.function.loop(inputs[0].dtype()) == nullptr) require_float(inputs[0]);
    return {broadcast_shape(inputs), inputs[0].dtype()};
  }
  TermId express(Expression& terms, std::span<const TermId> inputs,
                 const Signature& /*signature*/) const override {
    return terms.call(of.function, {inputs.begin(), inputs.end()});
  }
  std::string_view infix() const override { return of.infix; }
  bool masks_first_input() const override {
    return &of == &kinds::keep || &of == &kinds::finite_unless;
  }
  Value gradient(const Backward& at) const override { return of.slope(at); }
  Value vmap(const Mapping& at) const override { return with_broadcast_rows(at); }
  Traits traits() const override { return {.elementwise = true, .never_throws = true}; }
  double cost(const Signature& signature) const override {
    return of.function.cost * static_cast<double>(signature.output.shape.size());
  }
  std::optional<Restatement> restate(const Value& node) const override { return of.restate(node); }
  Value regroup(const Inputs& inputs, const Type& type) const override {
    const bool can_keep_rows =
        &of == &kinds::add || &of == &kinds::subtract || &of == &kinds::where;
    return can_keep_rows && may_update_sparsely(inputs, type)
               ? update_sparsely(apply_op(*this, inputs))
               : Value();
  }
  Value simplify(const Site& site) const override {
    Inputs inputs = site.inputs;
    std::ranges::transform(inputs, inputs.begin(), before_broadcast);
    Value result = of.shortcut(inputs);
    if (result.empty() && !same_nodes(inputs, site.inputs)) result = apply_op(*this, inputs);
    return result.empty() ? result : broadcast_to(result, site.type.shape);
  }

  const FunctionKind& of;
};

}  // namespace

Value call(const FunctionKind& kind, const std::vector<Operand>& operands) {
  const CallSite site(operands[0].place);
  return apply_op(FunctionCall(kind), to_inputs(kind.name, operands));
}

std::shared_ptr<const Op> make_call(const OpKind& kind, const Attributes& /*attributes*/) {
  return std::make_shared<const FunctionCall>(static_cast<const FunctionKind&>(kind));
}

const FunctionKind* function_of(const Value& x) {
  const auto* op = x.op_as<FunctionCall>();
  return op != nullptr ? &op->of : nullptr;
}

Inputs to_inputs(std::string_view op, const std::vector<Operand>& operands) {
  const auto model = std::find_if(operands.begin(), operands.end(),
                                  [](const Operand& operand) { return !operand.value.empty(); });
  if (model == operands.end()) fail("{}: no operand is a node of a graph", op);
  Inputs inputs;
  for (const Operand& operand : operands) {
    try {
      inputs.push_back(operand.number
                           ? model->value.graph().constant(*operand.number, model->value.dtype())
                           : operand.value);
    } catch (const Error& error) {
      fail("{} of {}: {}", op, model->value, error.what());
    }
  }
  return inputs;
}

}  // namespace weft
