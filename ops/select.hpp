#pragma once

#include <weft/ops/operand.hpp>

namespace weft {

// Comparisons and logic are elementwise, and give 0 or 1 in the graph's float type. Any number but
// 0 is true. To ask whether two Values are the same node, use `a.is(b)`.

Value equal(const Operand& a, const Operand& b);
Value not_equal(const Operand& a, const Operand& b);
Value less(const Operand& a, const Operand& b);
inline Value greater(const Operand& a, const Operand& b) { return less(b, a); }
Value less_equal(const Operand& a, const Operand& b);
inline Value greater_equal(const Operand& a, const Operand& b) { return less_equal(b, a); }

Value logical_not(const Value& x);
Value logical_and(const Operand& a, const Operand& b);
Value logical_or(const Operand& a, const Operand& b);

inline Value operator==(const Operand& a, const Operand& b) { return equal(a, b); }
inline Value operator!=(const Operand& a, const Operand& b) { return not_equal(a, b); }
inline Value operator!(const Value& x) { return logical_not(x); }
inline Value operator&&(const Operand& a, const Operand& b) { return logical_and(a, b); }
inline Value operator||(const Operand& a, const Operand& b) { return logical_or(a, b); }

// A chain such as `0 < x < 1` is an error, since it would compare a truth with a bound.

Value operator<(const Operand& a, const Operand& b);
Value operator>(const Operand& a, const Operand& b);
Value operator<=(const Operand& a, const Operand& b);
Value operator>=(const Operand& a, const Operand& b);

/// `a` where the condition is not zero, and `b` elsewhere. The side not taken adds nothing to the
/// gradient, even where the elementwise ops that lead to it have no finite slope. If the condition
/// picks whole rows, the same holds through every op that keeps rows apart.
Value where(const Value& condition, const Operand& a, const Operand& b);
/// `where(mask, x, 0)`, but cheaper: its gradient follows the mask through elementwise ops only.
Value keep(const Value& x, const Value& mask);
/// `x * weights`, but 0 where the weight is, even if `x` is not finite there. Its gradient ignores
/// such elements as that of `where` does.
Value weigh(const Value& x, const Value& weights);

/// NaN wins. Equal operands share the gradient equally.
Value maximum(const Operand& a, const Operand& b);
Value minimum(const Operand& a, const Operand& b);
/// `minimum(maximum(x, low), high)`. Where the bounds meet, `x` has no slope.
Value clip(const Value& x, const Operand& low, const Operand& high);

namespace detail {

/// `weigh`, for an `x` whose slopes are finite even where it is not, so that no mask need follow
/// them.
Value weigh_finite_slopes(const Value& x, const Value& weights);

/// `x`, but 0 where it is not finite and `mask` is 0. On a term that a weight of 0 has already made
/// 0 or NaN, it does what `keep` does, but leaves the derivative by that weight.
Value finite_unless(const Value& x, const Value& mask);

}  // namespace detail
}  // namespace weft
