#include "case_table.hpp"

namespace weft::test::cases {
namespace {

M one_hot_of(const M& indices, Index count) {
  return generate(indices.rows(), count,
                  [&](Index i, Index j) -> double { return Index(indices(i)) == j; });
}

}  // namespace

void add_shapes(Cases& cases) {
  add(
      cases, "transpose", {matrix}, [](In x) { return transpose(x[0]); },
      [](Ms x) { return M(x[0].transpose()); });
  add(
      cases, "reshape", {weights}, [](In x) { return reshape(x[0], {-1}); },
      [](Ms x) { return x[0]; });
  add(
      cases, "expand_dims and broadcast_to", {matrix},
      [](In x) {
        return broadcast_to(expand_dims(x[0], 1), {x[0].shape()[0], 3, x[0].shape()[1]});
      },
      [](Ms x) { return M(x[0].replicate(1, 3)); });
  add(
      cases, "broadcasting in three axes", {matrix, column},
      [](In x) { return expand_dims(x[0], 1) * expand_dims(concatenate({x[1], -x[1]}, 1), 2); },
      [](Ms x) {
        return generate(x[0].rows(), 2 * x[0].cols(), [&](Index i, Index j) {
          return x[0](i, j % x[0].cols()) * x[1](i) * (j < x[0].cols() ? 1 : -1);
        });
      });
  add(
      cases, "concatenate", {matrix, column}, [](In x) { return concatenate({x[0], x[1]}, 1); },
      [](Ms x) {
        return generate(x[0].rows(), x[0].cols() + 1,
                        [&](Index i, Index j) { return j < x[0].cols() ? x[0](i, j) : x[1](i); });
      });
  add(
      cases, "stack and swap_axes", {matrix, positive},
      [](In x) { return swap_axes(stack({x[0], x[1]}, 1), 1, 2); },
      [](Ms x) {
        return generate(x[0].rows(), 2 * x[0].cols(),
                        [&](Index i, Index j) { return x[j % 2](i, j / 2); });
      });
  add(
      cases, "slice", {prototypes}, [](In x) { return slice(x[0], 0, 1, -1); },
      [](Ms x) { return M(x[0].middleRows(1, x[0].cols())); });
  add(
      cases, "pad", {matrix}, [](In x) { return pad(x[0], 1, 2, 1); },
      [](Ms x) {
        M padded = M::Zero(x[0].rows(), x[0].cols() + 3);
        padded.middleCols(2, x[0].cols()) = x[0];
        return padded;
      });
  add(
      cases, "unfold", {weights}, [](In x) { return unfold(x[0], 1, 3, 2); },
      [](Ms x) {
        return generate(x[0].rows(), 3 * ((x[0].cols() - 1) / 2),
                        [&](Index i, Index j) { return x[0](i, j / 3 * 2 + j % 3); });
      });
  add(
      cases, "fold", {matrix, positive},
      [](In x) { return fold(stack({x[0], x[1]}, 2), 1, x[0].shape()[1] + 1); },
      [](Ms x) {
        M sums = M::Zero(x[0].rows(), x[0].cols() + 1);
        sums.leftCols(x[0].cols()) += x[0];
        sums.rightCols(x[0].cols()) += x[1];
        return sums;
      });
  add(
      cases, "one_hot", {labels, row}, [](In x) { return one_hot(x[0], x[1].shape()[0]); },
      [](Ms x) { return one_hot_of(x[0], x[1].rows()); });
  add(
      cases, "gather", {weights, labels}, [](In x) { return gather(x[0], x[1]); },
      [](Ms x) { return M(one_hot_of(x[1], x[0].rows()) * x[0]); });
  add(
      cases, "scatter_add", {prototypes, labels, positive},
      [](In x) { return scatter_add(x[0], x[1], x[2]); },
      [](Ms x) { return M(x[0] + one_hot_of(x[1], x[0].rows()).transpose() * x[2]); });
  add(
      cases, "row_count", {matrix}, [](In x) { return row_count(x[0]); },
      [](Ms x) { return M::Constant(1, 1, double(x[0].rows())); });
}

}  // namespace weft::test::cases
