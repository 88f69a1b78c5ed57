#include "case_table.hpp"

#include <algorithm>
#include <numeric>

namespace weft::test::cases {
namespace {

/// The reference of an op that puts `element(x, i, j)` at each place of its first input.
auto in_place(const std::function<double(const M&, Index, Index)>& element) {
  return [=](Ms x) {
    return generate(x[0].rows(), x[0].cols(),
                    [&](Index i, Index j) { return element(x[0], i, j); });
  };
}

/// For each row, its positions from least to largest.
M order_of(const M& x) {
  M order(x.rows(), x.cols());
  for (Index i = 0; i < x.rows(); ++i) {
    const std::span own(&order(i, 0), x.cols());
    std::iota(own.begin(), own.end(), 0.0);
    std::ranges::stable_sort(own, {}, [&](double j) { return x(i, Index(j)); });
  }
  return order;
}

M sorted(const M& x) {
  const M order = order_of(x);
  return generate(x.rows(), x.cols(), [&](Index i, Index j) { return x(i, Index(order(i, j))); });
}

}  // namespace

void add_arrays(Cases& cases) {
  add(
      cases, "arange", {matrix},
      [](In x) {
        return x[0] *
               expand_dims(cast_like(arange(x[0].graph(), Size(x[0].shape()[0]) * 2, 0, -2), x[0]),
                           1) /
               row_count(x[0]);
      },
      in_place([](const M& x, Index i, Index j) {
        return x(i, j) * double(2 * (x.rows() - i)) / double(x.rows());
      }));
  add(
      cases, "roll", {matrix}, [](In x) { return roll(roll(x[0], -1, 0), 7, 1); },
      in_place([](const M& x, Index i, Index j) {
        return x((i + 1) % x.rows(), (j + 7 * (x.cols() - 1)) % x.cols());
      }));
  add(
      cases, "tile", {matrix}, [](In x) { return tile(x[0], {2, 3}); },
      [](Ms x) { return M(x[0].replicate(2, 3)); });
  add(
      cases, "tril", {matrix}, [](In x) { return tril(x[0], 1); },
      in_place([](const M& x, Index i, Index j) { return j <= i + 1 ? x(i, j) : 0; }));
  add(
      cases, "triu", {matrix}, [](In x) { return triu(x[0], -1); },
      in_place([](const M& x, Index i, Index j) { return j >= i - 1 ? x(i, j) : 0; }));

  const std::size_t first = cases.size();
  add(
      cases, "flip", {matrix}, [](In x) { return flip(flip(x[0], 0), 1); },
      [](Ms x) { return M(x[0].reverse()); });
  add(
      cases, "cumsum across", {matrix}, [](In x) { return cumsum(x[0], 1); },
      in_place([](const M& x, Index i, Index j) { return x.row(i).head(j + 1).sum(); }));
  add(
      cases, "cumsum down", {positive}, [](In x) { return cumsum(x[0], 0); },
      [](Ms x) {
        M sums = x[0];
        for (Index i = 1; i < sums.rows(); ++i) sums.row(i) += sums.row(i - 1);
        return sums;
      });
  add(cases, "sort", {matrix}, [](In x) { return sort(x[0]); }, [](Ms x) { return sorted(x[0]); });
  add(
      cases, "argsort down", {matrix}, [](In x) { return argsort(x[0], 0); },
      [](Ms x) { return M(order_of(x[0].transpose()).transpose()); });
  add(
      cases, "top_k", {weights}, [](In x) { return top_k(x[0], 2).values; },
      [](Ms x) { return M(-sorted(-x[0]).leftCols(2)); });
  add(
      cases, "take_along_axis", {matrix, labels},
      [](In x) { return take_along_axis(x[0], expand_dims(x[1], 1), 1); },
      [](Ms x) {
        return generate(x[0].rows(), 1, [&](Index i, Index) { return x[0](i, Index(x[1](i))); });
      });
  add(
      cases, "take_along_axis down", {weights, labels},
      [](In x) {
        const Shape shape = x[0].shape().with(0, x[1].shape()[0]);
        return take_along_axis(x[0], broadcast_to(expand_dims(x[1], 1), shape), 0);
      },
      [](Ms x) {
        return generate(x[1].rows(), x[0].cols(),
                        [&](Index i, Index j) { return x[0](Index(x[1](i)), j); });
      });
  refused_by_onnx(cases, first);
}

}  // namespace weft::test::cases
