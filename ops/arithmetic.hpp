#pragma once

#include <weft/ops/operand.hpp>

namespace weft {

// All of these broadcast. Except for division they also take i32, which wraps on overflow.

Value operator+(const Operand& a, const Operand& b);
Value operator-(const Operand& a, const Operand& b);
Value operator*(const Operand& a, const Operand& b);
Value operator/(const Operand& a, const Operand& b);
Value operator-(const Value& x);

Value square(const Value& x);
/// Its slope at 0 is 0.
Value abs(const Value& x);
Value sign(const Value& x);

}  // namespace weft
