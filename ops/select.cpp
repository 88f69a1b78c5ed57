#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/formula.hpp>
#include <weft/ops/select.hpp>

namespace weft {
namespace {

/// 0 or 1 in the operands' own type.
Value compare(std::string_view relation, const Operand& a, const Operand& b) {
  return formula(relation, {a, b}, [](const Backward&) { return Value(); });
}

Value in_graph_type(const Value& truth) { return cast(truth, truth.graph().dtype()); }

/// Zero and nonzero at the same places as `condition`, in another type.
Value as_mask(const Value& condition, DType dtype) {
  if (condition.dtype() == dtype) return condition;
  return unchecked_cast(1 - compare("equal", condition, 0), dtype);
}

/// The operands that the result equals share its adjoint.
Value extreme_gradient(const Backward& at) {
  const Value& mine = at.inputs[at.input];
  const Value tied = compare("equal", mine, at.inputs[1 - at.input]);
  return keep(at.adjoint * (1 - 0.5 * tied), compare("equal", mine, at.output));
}

}  // namespace

Value equal(const Operand& a, const Operand& b) { return in_graph_type(compare("equal", a, b)); }

Value less(const Operand& a, const Operand& b) { return in_graph_type(compare("less", a, b)); }

Value less_equal(const Operand& a, const Operand& b) { return less(a, b) + equal(a, b); }

Value where(const Value& condition, const Operand& a, const Operand& b) {
  const Operand first = a.number && b.number ? condition.graph().constant(*a.number) : a;
  const Inputs sides = to_inputs("where", {first, b});
  const Value mask = as_mask(condition, sides[0].dtype());
  return formula("where", {mask, sides[0], sides[1]}, [](const Backward& at) {
    if (at.input == 0) return Value();
    return keep(at.adjoint, at.input == 1 ? at.inputs[0] : compare("equal", at.inputs[0], 0));
  });
}

Value keep(const Value& x, const Value& mask) {
  return formula("keep", {x, as_mask(mask, x.dtype())}, [](const Backward& at) {
    return at.input == 0 ? keep(at.adjoint, at.inputs[1]) : Value();
  });
}

Value maximum(const Operand& a, const Operand& b) {
  return formula("maximum", {a, b}, extreme_gradient);
}

Value minimum(const Operand& a, const Operand& b) {
  return formula("minimum", {a, b}, extreme_gradient);
}

Value clip(const Value& x, const Operand& low, const Operand& high) {
  return minimum(maximum(x, low), high);
}

}  // namespace weft
