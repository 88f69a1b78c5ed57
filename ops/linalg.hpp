#pragma once

#include <weft/graph/value.hpp>

namespace weft {

/// The x with a x = b, for a of [..., n, n] and b of [..., n, m], whose leading axes broadcast. A b
/// of [n], or of just the shape of `a` without its last axis, holds vectors. It works in double
/// and, unlike most ops, allocates as it runs. A matrix that is singular, or is so but for
/// rounding, is an error.
Value solve(const Traced& a, const Traced& b);

/// Which system `solve_triangular` solves.
struct TriangularOptions {
  bool upper = false;       ///< Whether it reads the upper triangle, and not the lower.
  bool transposed = false;  ///< Whether the system is that of the triangle's transpose.
};

/// As `solve`, for the lower triangle of `a`. The rest is not read. A 0 on the diagonal is an
/// error.
Value solve_triangular(const Traced& a, const Traced& b, const TriangularOptions& options = {});

/// The lower triangular l with l l^T = (a + a^T) / 2, which must be positive definite. It takes
/// stacks and works in double, as `solve` does.
Value cholesky(const Traced& a);

/// ln |det a|, which is -infinity where `solve` would refuse the matrix. It takes stacks too.
Value logdet(const Traced& a);

/// What `eigh` gives.
struct Eigh {
  Value values;   ///< [..., n], from least to largest.
  Value vectors;  ///< [..., n, n], as columns. The largest element of each is positive.
};

/// The eigenvalues and eigenvectors of (a + a^T) / 2. Where values repeat, a gradient through the
/// vectors is not finite.
Eigh eigh(const Traced& a);

/// What `svd` gives for a of [..., m, n], where k is the smaller of m and n.
struct Svd {
  Value u;   ///< [..., m, k], with orthonormal columns.
  Value s;   ///< [..., k], from largest to least.
  Value vh;  ///< [..., k, n], with orthonormal rows.
};

/// a = u diag(s) vh. Where singular values repeat, a gradient through the vectors is not finite. A
/// symbolic size must not be the smaller one.
Svd svd(const Traced& a);

/// What `qr` gives, with sizes as for Svd.
struct Qr {
  Value q;  ///< [..., m, k], with orthonormal columns.
  Value r;  ///< [..., k, n], upper triangular.
};

/// a = q r, by Householder's reflections and with LAPACK's signs. Its gradient needs the first k
/// columns to be independent.
Qr qr(const Traced& a);

}  // namespace weft
