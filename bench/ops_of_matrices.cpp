#include "ops.hpp"

namespace weft::bench {
namespace {

using In = const Inputs&;

/// Symmetric, with diagonals that rise by `step` from `first` and outweigh the rest.
Tensor definite(Draw& draw, Index count, Index size, double first, double step) {
  Tensor all = draw.uniform({count, size, size}, -0.05, 0.05);
  const auto elements = all.elements<float>();
  for (Index row = 0; row < count * size; ++row) {
    const Index i = row % size;
    elements[row * size + i] += static_cast<float>(first + step * static_cast<double>(i));
    for (Index j = 0; j < i; ++j) elements[row * size + j] = elements[(row - i + j) * size + i];
  }
  return all;
}

/// The trials have `small` or `large` matrices of one size.
void add_size(TimedOps& ops, Index size, Index small, Index large) {
  const auto name = [&](const char* op) { return fmt::format("{} {}x{}", op, size, size); };
  const auto square = [=](Draw& draw) {
    return std::vector{definite(draw, draw.size(small, large), size, 2, 0.2)};
  };
  const auto system = [=](Draw& draw) {
    return std::vector{square(draw)[0], draw.uniform({draw.size(small, large), size, size})};
  };
  // Each result is the same for either sign of a vector.
  ops.insert(ops.end(), {{name("solve_triangular"), system,
                          [](In x) { return solve_triangular(x[0], x[1]); }, 2},
                         {name("eigh"), square,
                          [](In x) {
                            const auto [values, vectors] = eigh(x[0]);
                            return weft::square(vectors) * expand_dims(values, 1);
                          }},
                         {name("svd"), square,
                          [](In x) {
                            const auto [u, s, vh] = svd(x[0]);
                            return weft::square(u) * expand_dims(s, 1) + weft::square(vh);
                          }},
                         {name("qr"), square, [](In x) {
                            const auto [q, r] = qr(x[0]);
                            return q + r;
                          }}});
}

}  // namespace

TimedOps timed_matrices() {
  TimedOps ops{{"multivariate_normal_logpdf",
                [](Draw& draw) {
                  const Index size = draw.size(4, 24);
                  return std::vector{draw.uniform({draw.size(50, 10'000), size}),
                                     draw.uniform({size}),
                                     definite(draw, 1, size, 1, 0).reshaped({size, size})};
                },
                [](In x) { return multivariate_normal_logpdf(x[0], x[1], x[2]); }, 3}};
  add_size(ops, 4, 1, 1000);
  add_size(ops, 12, 1, 200);
  add_size(ops, 32, 1, 50);
  add_size(ops, 200, 1, 4);
  return ops;
}

}  // namespace weft::bench
