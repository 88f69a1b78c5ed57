#pragma once

#include <weft/ops/operand.hpp>

namespace weft {

/// The elementwise sum. Like the other operators it broadcasts. On i32 it wraps at overflow.
Value operator+(const Operand& a, const Operand& b);
/// The elementwise difference.
Value operator-(const Operand& a, const Operand& b);
/// The elementwise product; see `matmul` for that of matrices.
Value operator*(const Operand& a, const Operand& b);
/// The elementwise quotient, of floats only.
Value operator/(const Operand& a, const Operand& b);
/// Each element negated.
Value operator-(const Traced& x);

/// x * x.
Value square(const Traced& x);
/// |x|, with slope 0 at 0.
Value abs(const Traced& x);
/// -1, 0 or 1, with slope 0 everywhere.
Value sign(const Traced& x);

}  // namespace weft
