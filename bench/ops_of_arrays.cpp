#include "ops.hpp"

namespace weft::bench {

TimedOps timed_arrays() {
  using In = const Inputs&;
  const auto matrix = [](Draw& draw) { return std::vector{draw.uniform(draw.matrix())}; };
  const auto block = [](Draw& draw) {
    return std::vector{draw.uniform({draw.size(8, 100), draw.size(12, 90), draw.size(20, 120)})};
  };
  const auto with_indices = [](Draw& draw) {
    return std::vector{draw.uniform(draw.matrix()), draw.indices(draw.matrix(), draw.matrix()[1])};
  };
  const auto two_blocks = [](Draw& draw) {
    const Shape shape{draw.size(4, 16), draw.size(10, 128), draw.size(2, 8), draw.size(8, 32)};
    return std::vector{draw.uniform(shape), draw.uniform(shape)};
  };
  const auto chain = [](Draw& draw) {
    const Index n = draw.size(20, 500);
    return std::vector{draw.uniform({n, n}), draw.uniform({n / 2, n}), draw.uniform({n / 2, 8})};
  };
  const auto lookups = [](Draw& draw) {
    const Index rows = draw.size(100, 10'000);
    return std::vector{draw.uniform({rows, 40}), draw.indices({3 * rows}, rows)};
  };
  return {{"arange", matrix,
           [](In x) { return x[0] + cast_like(arange(x[0].graph(), x[0].shape()[1]), x[0]); }, 0},
          {"flip", matrix, [](In x) { return flip(x[0], 1); }},
          {"flip down", matrix, [](In x) { return flip(x[0], 0); }},
          {"roll", matrix, [](In x) { return roll(x[0], 7, 1); }},
          {"tile", matrix, [](In x) { return tile(x[0], {2, 3}); }},
          {"tril", matrix, [](In x) { return tril(x[0]); }},
          {"triu", block, [](In x) { return triu(x[0], 1); }},
          {"cumsum", matrix, [](In x) { return cumsum(x[0], 1); }},
          {"cumsum down", matrix, [](In x) { return cumsum(x[0], 0); }},
          {"sort", matrix, [](In x) { return sort(x[0], 1); }},
          {"argsort down", matrix, [](In x) { return argsort(x[0], 0); }, 0},
          {"top_k", matrix, [](In x) { return top_k(x[0], 5).values; }},
          {"take_along_axis", with_indices, [](In x) { return take_along_axis(x[0], x[1], 1); }},
          {"gather", lookups, [](In x) { return gather(x[0], x[1]); }},
          {"einsum of stacks", two_blocks, [](In x) { return einsum("bqhd,bkhd->bhqk", x); }, 2},
          {"einsum of three", chain, [](In x) { return einsum("ij,kj,kl->il", x); }, 3},
          {"norm", matrix, [](In x) { return norm(x[0], 1); }},
          {"sum of two axes", block, [](In x) { return sum(x[0], {0, 2}); }},
          {"variance of two axes", block, [](In x) { return variance(x[0], {0, 1}); }},
          {"max of two axes", block, [](In x) { return max(x[0], {0, 2}); }}};
}

}  // namespace weft::bench
