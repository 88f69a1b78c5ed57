#include <weft/graph/convert.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/identity.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/variants.hpp>

namespace weft {
namespace {

struct Cast final : BuiltinOp, Expressible {
  Cast(DType target, bool can_fail) : BuiltinOp(kinds::cast), dtype(target), checked(can_fail) {}

  Type infer(const Inputs& inputs) const override { return {inputs[0].shape(), dtype}; }
  Kernel kernel(const Signature& signature) const override {
    return dispatch(signature.inputs[0].dtype, [&]<class From>(From) {
      return dispatch(signature.output.dtype, [&]<class To>(To) -> Kernel {
        return [size = signature.output.shape.size()](Operands at) {
          const From* from = at.input<From>(0);
          To* to = at.output<To>();
          for (Index i = 0; i < size; ++i) to[i] = convert<To>(from[i]);
        };
      });
    });
  }
  bool can_express(const Signature& /*signature*/) const override { return !checked; }
  TermId express(Expression& terms, std::span<const TermId> inputs,
                 const Signature& signature) const override {
    return terms.convert(inputs[0], signature.output.dtype);
  }
  Value gradient(const Backward& at) const override { return cast_like(at.adjoint, at.inputs[0]); }
  std::vector<std::string> shown_arguments(std::vector<std::string> operands) const override {
    return {operands[0], to_string(dtype)};
  }
  std::optional<Attributes> attributes() const override {
    return Attributes{{"dtype", dtype}, {"checked", checked}};
  }
  Value vmap(const Mapping& at) const override { return with_leading_rows(at); }
  Traits traits() const override { return {.elementwise = true, .never_throws = !checked}; }

  DType dtype;
  bool checked;
};

}  // namespace

constinit const OpKind kinds::cast = kind_of<Cast, DType, bool>("cast");

Value cast(const Traced& x, DType dtype) {
  const CallSite site(x.place);
  return x.dtype() == dtype ? identity(x) : apply_op(Cast(dtype, !is_float(dtype)), {x});
}

Value unchecked_cast(const Value& x, DType dtype) {
  return x.dtype() == dtype ? identity(x) : apply_op(Cast(dtype, false), {x});
}

Value cast_like(const Traced& x, const Traced& model) { return cast(x, model.dtype()); }

}  // namespace weft
