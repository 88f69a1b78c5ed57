#include "case_table.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>

#include <cmath>

namespace weft::test::cases {
namespace {

/// With a rising diagonal, its eigenvalues lie apart.
Value spread(const Value& a) {
  const Index size = a.shape()[0];
  return a + identity_matrix(a.graph(), size, a.dtype()) * cast_like(arange(a.graph(), size), a);
}
M spread(const M& a) {
  return generate(a.rows(), a.cols(),
                  [&](Index i, Index j) { return a(i, j) + double(i == j ? i : 0); });
}

/// The factors are put together again, in a way that each one's gradient is needed.
void add_decompositions(Cases& cases) {
  add(
      cases, "eigh", {definite},
      [](In x) {
        const auto [values, vectors] = eigh(spread(x[0]));
        return matmul(vectors / values, transpose(vectors));
      },
      [](Ms x) { return M(spread((x[0] + x[0].transpose()) / 2).inverse()); });
  for (const bool is_wide : {false, true}) {
    const auto laid = [=](const Value& x) {
      const Value tall = concatenate({spread(x), slice(x, 0, 0, 1)});
      return is_wide ? transpose(tall) : tall;
    };
    const auto laid_matrix = [=](const M& x) {
      const M tall = generate(x.rows() + 1, x.cols(), [&, a = spread(x)](Index i, Index j) {
        return i < x.rows() ? a(i, j) : x(0, j);
      });
      return is_wide ? M(tall.transpose()) : tall;
    };
    add(
        cases, is_wide ? "svd of a wide matrix" : "svd", {definite},
        [=](In x) {
          const auto [u, s, vh] = svd(laid(x[0]));
          return matmul(u / s, vh);
        },
        [=](Ms x) {
          const M a = laid_matrix(x[0]);
          return is_wide ? M(M(a * a.transpose()).inverse() * a)
                         : M(a * M(a.transpose() * a).inverse());
        });
    add(
        cases, is_wide ? "qr of a wide matrix" : "qr", {definite},
        [=](In x) {
          const auto [q, r] = qr(laid(x[0]));
          return matmul(q, r * abs(r)) / (2 * x[0].shape()[0] * x[0].shape()[0]);
        },
        [=](Ms x) {
          const M a = laid_matrix(x[0]);
          const M square = a.leftCols(x[0].cols());
          const M q = square * M(M(square.transpose() * square).llt().matrixU()).inverse();
          const M r = q.transpose() * a;
          return M(q * M(r.array() * r.array().abs()) / double(2 * x[0].size()));
        });
  }
}

}  // namespace

void add_matrices(Cases& cases) {
  const std::size_t first = cases.size();
  add(
      cases, "solve", {definite, weights}, [](In x) { return solve(x[0], x[1]); },
      [](Ms x) { return M(x[0].inverse() * x[1]); });
  add(
      cases, "solve for a vector", {definite, row}, [](In x) { return solve(x[0], x[1]); },
      [](Ms x) { return M(x[0].inverse() * x[1]); });
  add(
      cases, "cholesky", {definite}, [](In x) { return cholesky(x[0]); },
      [](Ms x) { return M(M((x[0] + x[0].transpose()) / 2).llt().matrixL()); });
  add(
      cases, "logdet of a stack", {definite, definite},
      [](In x) { return logdet(stack({x[0], x[1]})); },
      [](Ms x) {
        return generate(2, 1, [&](Index i, Index) { return std::log(x[i].determinant()); });
      });
  for (const bool upper : {false, true}) {
    for (const bool transposed : {false, true}) {
      add(
          cases, fmt::format("solve_triangular, upper {}, transposed {}", upper, transposed),
          {definite, weights},
          [=](In x) { return solve_triangular(x[0], x[1], {upper, transposed}); },
          [=](Ms x) {
            const M a = generate(x[0].rows(), x[0].cols(), [&](Index i, Index j) {
              return (upper ? i <= j : j <= i) ? x[0](i, j) : 0;
            });
            return M((transposed ? M(a.transpose()) : a).inverse() * x[1]);
          });
    }
  }
  add_decompositions(cases);
  refused_by_onnx(cases, first);
}

}  // namespace weft::test::cases
