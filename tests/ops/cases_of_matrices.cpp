#include "case_table.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>

#include <cmath>

namespace weft::test::cases {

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
  for (OpCase& op : std::span(cases).subspan(first)) op.is_exported = false;
}

}  // namespace weft::test::cases
