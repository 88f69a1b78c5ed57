#pragma once

#include <weft/ops/operand.hpp>

namespace weft {

/// 1 where a equals b, and 0 elsewhere, in the graph's float type. To ask whether two Values are
/// the same node, use `a.is(b)`.
Value equal(const Operand& a, const Operand& b);
/// 1 where a differs from b, or either is NaN.
Value not_equal(const Operand& a, const Operand& b);
/// 1 where a < b.
Value less(const Operand& a, const Operand& b);
/// 1 where a > b.
Value greater(const Operand& a, const Operand& b);
/// 1 where a <= b.
Value less_equal(const Operand& a, const Operand& b);
/// 1 where a >= b.
Value greater_equal(const Operand& a, const Operand& b);

/// 1 where x is NaN.
Value isnan(const Traced& x);
/// 1 where x is neither NaN nor infinite.
Value isfinite(const Traced& x);

/// 1 where x is 0. Any other number is true.
Value logical_not(const Traced& x);
/// 1 where both are true.
Value logical_and(const Operand& a, const Operand& b);
/// 1 where either is true.
Value logical_or(const Operand& a, const Operand& b);

/// `equal(a, b)`.
Value operator==(const Operand& a, const Operand& b);
/// `not_equal(a, b)`.
Value operator!=(const Operand& a, const Operand& b);
/// `logical_not(x)`.
Value operator!(const Traced& x);
/// `logical_and(a, b)`.
Value operator&&(const Operand& a, const Operand& b);
/// `logical_or(a, b)`.
Value operator||(const Operand& a, const Operand& b);

/// `less(a, b)`. A chain such as `0 < x < 1` is an error, since it would compare a truth with a
/// bound.
Value operator<(const Operand& a, const Operand& b);
/// `greater(a, b)`.
Value operator>(const Operand& a, const Operand& b);
/// `less_equal(a, b)`.
Value operator<=(const Operand& a, const Operand& b);
/// `greater_equal(a, b)`.
Value operator>=(const Operand& a, const Operand& b);

/// `a` where the condition is not zero, and `b` elsewhere. The side not taken adds nothing to the
/// gradient, even where the elementwise ops that lead to it have no finite slope. If the condition
/// picks whole rows, the same holds through every op that keeps rows apart.
Value where(const Traced& condition, const Operand& a, const Operand& b);
/// `where(mask, x, 0)`, but cheaper: its gradient follows the mask through elementwise ops only.
Value keep(const Traced& x, const Traced& mask);
/// `x * weights`, but 0 where the weight is, even if `x` is not finite there. Its gradient ignores
/// such elements as that of `where` does.
Value weigh(const Traced& x, const Traced& weights);

/// The larger of each pair. NaN wins, and equal operands share the gradient equally.
Value maximum(const Operand& a, const Operand& b);
/// The smaller of each pair, by the same rules.
Value minimum(const Operand& a, const Operand& b);
/// `minimum(maximum(x, low), high)`. Where the bounds meet, `x` has no slope.
Value clip(const Traced& x, const Operand& low, const Operand& high);

}  // namespace weft
