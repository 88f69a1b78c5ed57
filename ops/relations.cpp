// The spellings of comparisons and of logic. The functions behind them are in select.cpp.

#include <weft/ops/arithmetic.hpp>
#include <weft/ops/call.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/select.hpp>
#include <weft/ops/support.hpp>

#include <algorithm>

namespace weft {
namespace {

Value relation(const FunctionKind& kind, const Operand& a, const Operand& b) {
  const CallSite site(a.place);
  const Value truth = call(kind, {a, b});
  const DType dtype = truth.graph().dtype();
  return truth.dtype() == dtype ? truth : cast(truth, dtype);
}

Operand truth_of(const Operand& x) {
  return x.number ? Operand(*x.number != 0) : Operand(not_equal(x, 0));
}

/// In a < x < b, the operand that would be shared, x, is input `middle` of the first comparison.
void refuse_chain(const Operand& left, std::size_t middle) {
  if (!left.is_temporary || left.value.empty()) return;
  const Value made = is_op(left.value, kinds::cast) ? left.value.input(0) : left.value;
  if ((is_op(made, kinds::less) || is_op(made, kinds::less_equal)) &&
      !made.input(middle).node().literal) {
    const CallSite site(left.place);
    fail("the comparison of {} with {} is compared again; write a < x < b as a < x && x < b",
         made.input(0), made.input(1));
  }
}

}  // namespace

bool is_truth(const Value& x, int depth) {
  if (is_op(x, kinds::equal, kinds::less, kinds::less_equal)) return true;
  if (depth == 0) return false;
  if (is_op(x, kinds::subtract))
    return constant_value(x.input(0)) == 1.0 && is_truth(x.input(1), depth - 1);
  return is_op(x, kinds::multiply, kinds::maximum, kinds::keep, kinds::cast) &&
         std::ranges::all_of(x.inputs(), [&](const Value& y) { return is_truth(y, depth - 1); });
}

Value equal(const Operand& a, const Operand& b) { return relation(kinds::equal, a, b); }

Value not_equal(const Operand& a, const Operand& b) {
  const CallSite site(a.place);
  return 1 - equal(a, b);
}

Value less(const Operand& a, const Operand& b) { return relation(kinds::less, a, b); }

Value less_equal(const Operand& a, const Operand& b) { return relation(kinds::less_equal, a, b); }

Value isnan(const Traced& x) { return not_equal(x, x); }

Value isfinite(const Traced& x) {
  const CallSite site(x.place);
  return equal(x - x, 0);
}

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
