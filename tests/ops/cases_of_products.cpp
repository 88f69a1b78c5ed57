#include "case_table.hpp"

namespace weft::test::cases {

void add_products(Cases& cases) {
  add(
      cases, "matmul", {matrix, weights}, [](In x) { return matmul(x[0], x[1]); },
      [](Ms x) { return M(x[0] * x[1]); });
  add(
      cases, "matmul by a transpose", {matrix, prototypes},
      [](In x) { return matmul(x[0], transpose(x[1])); },
      [](Ms x) { return M(x[0] * x[1].transpose()); });
  add(
      cases, "matmul of a transpose", {positive, positive},
      [](In x) { return matmul(transpose(x[0]), x[1]); },
      [](Ms x) { return M(x[0].transpose() * x[1]); });
  add(
      cases, "matmul by a vector", {matrix, row}, [](In x) { return matmul(x[0], x[1]); },
      [](Ms x) { return M(x[0] * x[1]); });
  add(
      cases, "matmul of a vector", {row, weights}, [](In x) { return matmul(x[0], x[1]); },
      [](Ms x) { return M(x[0].transpose() * x[1]); });
  add(
      cases, "matmul of a transpose by a column", {positive, column},
      [](In x) { return matmul(transpose(x[0]), square(x[1])); },
      [](Ms x) { return M(x[0].transpose() * x[1].cwiseAbs2()); });
  add(
      cases, "matmul of stacks", {matrix, positive},
      [](In x) { return matmul(stack({x[0], x[1]}, 1), stack({x[1], x[0]}, 2)); },
      [](Ms x) {
        return generate(x[0].rows(), 4,
                        [&](Index i, Index j) { return x[j / 2].row(i).dot(x[1 - j % 2].row(i)); });
      });
  add(
      cases, "squared_distance", {matrix, prototypes},
      [](In x) { return squared_distance(x[0], x[1]); },
      [](Ms x) {
        return generate(x[0].rows(), x[1].rows(), [&](Index i, Index j) {
          return (x[0].row(i) - x[1].row(j)).squaredNorm();
        });
      });
}

}  // namespace weft::test::cases
