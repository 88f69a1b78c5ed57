#include "case_table.hpp"

namespace weft::test::cases {
namespace {

/// Each row of two matrices is a sequence of two channels. tests/ops/convolution_test.cpp has all
/// layouts.
void add_convolutions(Cases& cases) {
  // [3 taps, 1 channel, 2 filters].
  const auto filters = [](const Value& w) {
    return reshape(concatenate({slice(w, 1, 0, 3), slice(w, 1, 0, 3) / 2}, 0), {-1, 3});
  };
  const auto of_two_rows = [=](const Value& w) {
    return expand_dims(transpose(slice(filters(w), 0, 0, 2)), 1);
  };
  const auto tap = [](const M& w, Index channel, Index k) {
    return channel < w.rows() ? w(channel, k) : w(0, k) / 2;
  };
  add(
      cases, "conv", {matrix, positive, weights},
      [=](In x) {
        return conv(stack({x[0], x[1]}, 2), of_two_rows(x[2]),
                    {.padding = 2, .dilation = 2, .groups = 2});
      },
      [=](Ms x) {
        return generate(x[0].rows(), 2 * x[0].cols(), [&](Index i, Index j) {
          double sum = 0;
          for (Index k = 0, at = j / 2 - 2; k < 3; ++k, at += 2)
            sum += at >= 0 && at < x[0].cols() ? x[j % 2](i, at) * tap(x[2], j % 2, k) : 0;
          return sum;
        });
      });
  add(
      cases, "conv_transpose", {matrix, positive, weights},
      [=](In x) {
        return conv_transpose(stack({x[0], x[1]}, 2), of_two_rows(x[2]), {.stride = 2});
      },
      [=](Ms x) {
        M sums = M::Zero(x[0].rows(), 2 * x[0].cols() + 1);
        for (Index j = 0; j < x[0].cols(); ++j) {
          for (Index k = 0; k < 6; ++k)
            sums.col(2 * j + k / 2) += x[k % 2].col(j) * tap(x[2], k % 2, k / 2);
        }
        return sums;
      });
}

}  // namespace

void add_products(Cases& cases) {
  add_convolutions(cases);
  add(
      cases, "einsum", {matrix, prototypes}, [](In x) { return einsum("ij,kj->ik", x[0], x[1]); },
      [](Ms x) { return M(x[0] * x[1].transpose()); });
  add(
      cases, "einsum of three", {matrix, weights, column},
      [](In x) { return einsum("ij,jk,i...->k...", x) / row_count(x[0]); },
      [](Ms x) { return M(x[2].transpose() * x[0] * x[1] / double(x[0].rows())); });
  add(
      cases, "einsum of a diagonal", {definite, matrix}, [](In x) { return einsum("jj,ij", x); },
      [](Ms x) { return M(x[1] * x[0].diagonal()); });
  add(
      cases, "gather_matmul", {matrix, weights, labels},
      [](In x) { return gather_matmul(x[0], stack({x[1], square(x[1])}), minimum(x[2], 1)); },
      [](Ms x) {
        const std::array<M, 2> both{x[0] * x[1], x[0] * x[1].cwiseAbs2()};
        return generate(x[0].rows(), x[1].cols(),
                        [&](Index i, Index j) { return both[x[2](i) > 0 ? 1 : 0](i, j); });
      })
      .is_exported = false;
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
