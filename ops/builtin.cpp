#include <weft/graph/expression/portable.hpp>
#include <weft/ops/builtin.hpp>
#include <weft/ops/reshape.hpp>

#include <algorithm>

namespace weft {
namespace {

expression::Compiled compile_alone(const Expressible& op, const Signature& signature) {
  Expression terms;
  std::vector<TermId> inputs;
  for (const Type& type : signature.inputs) inputs.push_back(terms.input(inputs.size(), type));
  terms.store(op.express(terms, inputs, signature));
  return compile_portably(terms);
}

}  // namespace

std::shared_ptr<const Op> with_exact_attributes(const BuiltinOp& op, const Sizes& sizes) {
  Attributes attributes = op.attributes().value();
  bool has_changed = false;
  const auto fix = [&](Index& size) {
    has_changed = has_changed || is_symbolic(size);
    size = sizes.of(size);
  };
  for (Attribute& setting : attributes) {
    if (auto* size = std::get_if<Index>(&setting.value)) fix(*size);
    if (auto* list = std::get_if<std::vector<Index>>(&setting.value))
      std::ranges::for_each(*list, fix);
  }
  return has_changed ? op.kind().make(op.kind(), attributes) : nullptr;
}

Inputs inputs_with_rows(const Mapping& at) {
  Inputs inputs;
  for (std::size_t i = 0; i < at.inputs.size(); ++i) inputs.push_back(at.for_each_row(i));
  return inputs;
}

Value with_leading_rows(const Mapping& at) {
  return apply_op(at.node.node().op, inputs_with_rows(at));
}

Value with_broadcast_rows(const Mapping& at) {
  Inputs inputs = at.inputs;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    // Rows that meet other rows are refused as a slip, unless both have the same number of axes.
    if (!at.is_mapped[i] && !inputs[i].shape().has_batch()) continue;
    while (inputs[i].rank() <= at.node.rank())
      inputs[i] = expand_dims(inputs[i], at.is_mapped[i] ? 1 : 0);
  }
  return apply_op(at.node.node().op, inputs);
}

Value AliasOp::vmap(const Mapping& at) const {
  Inputs inputs = at.inputs;
  inputs[0] = at.for_each_row(0);
  return apply_op(at.node.node().op, inputs);
}

Kernel ExpressedOp::kernel(const Signature& signature) const {
  return compile_alone(*this, signature).kernel;
}

Index ExpressedOp::scratch_bytes(const Signature& signature) const {
  return compile_alone(*this, signature).scratch_bytes;
}

}  // namespace weft
