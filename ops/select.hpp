#pragma once

#include <weft/ops/operand.hpp>

namespace weft {

// Comparisons give 0 or 1 in the graph's float type. Use `equal`, since `==` compares handles.

Value equal(const Operand& a, const Operand& b);
Value less(const Operand& a, const Operand& b);
inline Value greater(const Operand& a, const Operand& b) { return less(b, a); }
Value less_equal(const Operand& a, const Operand& b);
inline Value greater_equal(const Operand& a, const Operand& b) { return less_equal(b, a); }
inline Value operator<(const Operand& a, const Operand& b) { return less(a, b); }
inline Value operator>(const Operand& a, const Operand& b) { return greater(a, b); }
inline Value operator<=(const Operand& a, const Operand& b) { return less_equal(a, b); }
inline Value operator>=(const Operand& a, const Operand& b) { return greater_equal(a, b); }

/// `a` where the condition is not zero, and `b` elsewhere. The side not taken adds nothing to the
/// gradient, even where the elementwise ops that lead to it have no finite slope.
Value where(const Value& condition, const Operand& a, const Operand& b);
/// `where(mask, x, 0)`.
Value keep(const Value& x, const Value& mask);

/// NaN wins. Equal operands share the gradient equally.
Value maximum(const Operand& a, const Operand& b);
Value minimum(const Operand& a, const Operand& b);
Value clip(const Value& x, const Operand& low, const Operand& high);

}  // namespace weft
