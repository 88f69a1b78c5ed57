#include <weft/graph/expression/portable.hpp>
#include <weft/ops/builtin.hpp>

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

Kernel ExpressedOp::kernel(const Signature& signature) const {
  return compile_alone(*this, signature).kernel;
}

Index ExpressedOp::scratch_bytes(const Signature& signature) const {
  return compile_alone(*this, signature).scratch_bytes;
}

}  // namespace weft
