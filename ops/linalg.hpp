#pragma once

#include <weft/graph/value.hpp>

namespace weft {

// Each takes a square matrix [n, n] or a stack of them [..., n, n], and works in double.
// Unlike other built-in ops, these allocate as they run. A matrix that is singular but for rounding
// counts as singular.

/// The x with a x = b, for b of [..., n, m] or [..., n]. A singular matrix is an error.
Value solve(const Value& a, const Value& b);

/// The lower triangular l with l l^T = (a + a^T) / 2, which must be positive definite.
Value cholesky(const Value& a);

/// ln |det a|, which is -infinity for a singular matrix.
Value logdet(const Value& a);

}  // namespace weft
