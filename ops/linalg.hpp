#pragma once

#include <weft/graph/value.hpp>

namespace weft {

/// The x with a x = b, for a of [..., n, n] and b of [..., n, m] or [..., n]. It works in double
/// and, unlike most ops, allocates as it runs. A matrix that is singular, or is so but for
/// rounding, is an error.
Value solve(const Traced& a, const Traced& b);

/// The lower triangular l with l l^T = (a + a^T) / 2, which must be positive definite. It takes
/// stacks and works in double, as `solve` does.
Value cholesky(const Traced& a);

/// ln |det a|, which is -infinity where `solve` would refuse the matrix. It takes stacks too.
Value logdet(const Traced& a);

}  // namespace weft
