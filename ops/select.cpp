#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/formula.hpp>
#include <weft/ops/select.hpp>
#include <weft/ops/variants.hpp>

namespace weft {
namespace {

/// 0 or 1 in the operands' own type.
Value compare(std::string_view name, const Operand& a, const Operand& b) {
  return formula(name, {a, b}, [](const Backward&) { return Value(); });
}

Value in_graph_type(const Value& truth) {
  const DType dtype = truth.graph().dtype();
  return truth.dtype() == dtype ? truth : cast(truth, dtype);
}

Value relation(std::string_view name, const Operand& a, const Operand& b) {
  const CallSite site(a.place);
  return in_graph_type(compare(name, a, b));
}

Operand truth_of(const Operand& x) {
  return x.number ? Operand(*x.number != 0) : Operand(not_equal(x, 0));
}

/// In a < x < b, the operand that would be shared, x, is input `middle` of the first comparison.
void refuse_chain(const Operand& left, std::size_t middle) {
  if (!left.is_temporary || left.value.empty()) return;
  const Value made = is_op(left.value, "cast") ? left.value.input(0) : left.value;
  if ((is_op(made, "less") || is_op(made, "less_equal")) && !made.input(middle).node().literal) {
    const CallSite site(left.place);
    fail("the comparison of {} with {} is compared again; write a < x < b as a < x && x < b",
         made.input(0), made.input(1));
  }
}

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

/// The same for `clip`. Bounds that meet share all of it, and crossed ones leave it to the upper.
Value clip_gradient(const Backward& at) {
  const Value& x = at.inputs[0];
  const Value& low = at.inputs[1];
  const Value& high = at.inputs[2];
  // 1 where a < b, 1/2 where they are equal, and otherwise 0.
  const auto side = [](const Value& a, const Value& b) {
    return 0.5 * (compare("less", a, b) + compare("less_equal", a, b));
  };
  const Value apart = compare("less", low, high);
  const Value share = [&] {
    if (at.input == 0) return side(low, x) * side(x, high) * apart;
    if (at.input == 1) return where(apart, side(x, low), side(low, high));
    return where(apart, side(high, x), side(high, low));
  }();
  return keep(at.adjoint * share, share);
}

Value weigh_gradient(const Backward& at) {
  const Value& weights = at.inputs[1];
  return at.adjoint * (at.input == 0 ? weights : finite_unless(at.inputs[0], weights));
}

}  // namespace

Value equal(const Operand& a, const Operand& b) { return relation("equal", a, b); }

Value not_equal(const Operand& a, const Operand& b) {
  const CallSite site(a.place);
  return 1 - equal(a, b);
}

Value less(const Operand& a, const Operand& b) { return relation("less", a, b); }

Value less_equal(const Operand& a, const Operand& b) { return relation("less_equal", a, b); }

Value logical_not(const Traced& x) { return equal(x, 0); }
Value logical_and(const Operand& a, const Operand& b) {
  const CallSite site(a.place);
  return truth_of(a) * truth_of(b);
}
Value logical_or(const Operand& a, const Operand& b) {
  const CallSite site(a.place);
  return maximum(truth_of(a), truth_of(b));
}

Value operator<(const Operand& a, const Operand& b) {
  refuse_chain(a, 1);
  return less(a, b);
}

Value operator>(const Operand& a, const Operand& b) {
  refuse_chain(a, 0);
  return greater(a, b);
}

Value operator<=(const Operand& a, const Operand& b) {
  refuse_chain(a, 1);
  return less_equal(a, b);
}

Value operator>=(const Operand& a, const Operand& b) {
  refuse_chain(a, 0);
  return greater_equal(a, b);
}

Value where(const Traced& condition, const Operand& a, const Operand& b) {
  const CallSite site(condition.place);
  const Operand first = a.number && b.number ? condition.graph().constant(*a.number) : a;
  const Inputs sides = to_inputs("where", {first, b});
  const Value mask = as_mask(condition, sides[0].dtype());
  return formula("where", {mask, sides[0], sides[1]}, [](const Backward& at) {
    if (at.input == 0) return Value();
    return keep(at.adjoint, at.input == 1 ? at.inputs[0] : compare("equal", at.inputs[0], 0));
  });
}

Value keep(const Traced& x, const Traced& mask) {
  return formula("keep", {x, as_mask(mask, x.dtype())}, [](const Backward& at) {
    return at.input == 0 ? keep(at.adjoint, at.inputs[1]) : Value();
  });
}

Value weigh(const Traced& x, const Traced& weights) {
  return formula("weigh", {x, weights}, [](const Backward& at) {
    const Value term = weigh_gradient(at);
    return at.input == 0 ? finite_unless(term, at.inputs[1]) : term;
  });
}

Value weigh_finite_slopes(const Value& x, const Value& weights) {
  return formula("weigh", {x, weights}, weigh_gradient);
}

Value finite_unless(const Value& x, const Value& mask) {
  return formula("finite_unless", {x, as_mask(mask, x.dtype())}, [](const Backward& at) {
    return at.input == 0
               ? keep(at.adjoint, where(at.inputs[1], 1, compare("equal", at.output, at.inputs[0])))
               : Value();
  });
}

Value maximum(const Operand& a, const Operand& b) {
  return formula("maximum", {a, b}, extreme_gradient);
}

Value minimum(const Operand& a, const Operand& b) {
  return formula("minimum", {a, b}, extreme_gradient);
}

Value clip(const Traced& x, const Operand& low, const Operand& high) {
  const CallSite site(x.place);
  if (low.number && high.number && !(*low.number <= *high.number))
    fail("clip: the lower bound {} is not at most the upper bound {}", *low.number, *high.number);
  return formula("clip", {x, low, high}, clip_gradient);
}

Value greater(const Operand& a, const Operand& b) { return less(b, a); }

Value greater_equal(const Operand& a, const Operand& b) { return less_equal(b, a); }

Value operator==(const Operand& a, const Operand& b) { return equal(a, b); }

Value operator!=(const Operand& a, const Operand& b) { return not_equal(a, b); }

Value operator!(const Traced& x) {
  const CallSite site(x.place);
  return logical_not(x);
}

Value operator&&(const Operand& a, const Operand& b) { return logical_and(a, b); }

Value operator||(const Operand& a, const Operand& b) { return logical_or(a, b); }

}  // namespace weft
