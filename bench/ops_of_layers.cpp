#include "ops.hpp"

namespace weft::bench {
namespace {

using In = const Inputs&;

/// Images and filters. A length is the square of the side.
auto images(Index channels, const Shape& filters) {
  return [=](Draw& draw) {
    const Index rows = draw.size(2, 16);
    const Index side = draw.size(8, 32);
    return std::vector{draw.uniform(filters.rank() == 3 ? Shape{rows, side * side, channels}
                                                        : Shape{rows, side, side, channels}),
                       draw.uniform(filters)};
  };
}

auto convolve(const ConvOptions& options) {
  return [=](In x) { return conv(x[0], x[1], options); };
}

}  // namespace

TimedOps timed_layers() {
  const auto block = [](Draw& draw) {
    return std::vector{
        draw.uniform({draw.size(4, 32), draw.size(6, 28), draw.size(6, 28), draw.size(10, 40)})};
  };
  const auto heads = [](Draw& draw) {
    const Shape shape{draw.size(2, 4), draw.size(20, 400), draw.size(2, 6), draw.size(12, 32)};
    return std::vector{draw.uniform(shape), draw.uniform(shape), draw.uniform(shape)};
  };
  const auto routed = [](Draw& draw) {
    const Index rows = draw.size(40, 4000);
    const Index width = draw.size(20, 100);
    return std::vector{draw.uniform({rows, width}), draw.uniform({8, width, 2 * width}),
                       draw.indices({rows}, 8)};
  };
  return {
      {"conv 3x3", images(32, {3, 3, 32, 64}), convolve({.padding = 1}), 2},
      {"conv 1x1", images(64, {1, 1, 64, 40}), convolve({}), 2},
      {"conv 7x7 of 3 channels, stride 2", images(3, {7, 7, 3, 32}),
       convolve({.stride = 2, .padding = 3}), 2},
      {"conv to 3 channels", images(32, {3, 3, 32, 3}), convolve({.padding = 1}), 2},
      {"conv in 4 groups", images(48, {3, 3, 12, 48}), convolve({.padding = 1, .groups = 4}), 2},
      {"conv depthwise", images(48, {3, 3, 1, 48}), convolve({.padding = 1, .groups = 48}), 2},
      {"conv 1-D, dilated", images(24, {5, 24, 48}), convolve({.dilation = 4}), 2},
      {"conv_transpose", images(48, {4, 4, 24, 48}),
       [](In x) { return conv_transpose(x[0], x[1], {.stride = 2, .padding = 1}); }, 2},
      {"max_pool", block, [](In x) { return max_pool(x[0], 3, 2); }},
      {"batch_norm", block, [](In x) { return batch_norm(x[0]); }},
      {"rms_norm", block, [](In x) { return rms_norm(x[0]); }},
      {"attention", heads, [](In x) { return dot_product_attention(x[0], x[1], x[2]); }, 3},
      {"attention, causal", heads,
       [](In x) { return dot_product_attention(x[0], x[1], x[2], {.causal = true}); }, 3},
      {"gather_matmul", routed, [](In x) { return gather_matmul(x[0], x[1], x[2]); }, 2}};
}

}  // namespace weft::bench
