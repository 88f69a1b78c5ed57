#include <weft/graph/call_site.hpp>
#include <weft/models/layers/convolution.hpp>
#include <weft/models/layers/support.hpp>
#include <weft/ops/ops.hpp>

namespace weft {
namespace {

/// The windows along an axis, after padding it.
Value windows(const Value& x, int axis, Index size, const ConvolutionOptions& options) {
  return unfold(pad(x, axis, options.padding, options.padding), axis, size, options.stride);
}

DenseOptions filters_over(Index positions, const ConvolutionOptions& options) {
  return {for_window(options.filters.weight, positions), options.filters.bias};
}

Value pool(const char* name, Value x, Index size, Index stride,
           Value (*reduce)(const Traced&, Axis, bool)) {
  if (x.rank() < 3) fail("{}: {} needs an axis between the rows and the channels", name, x);
  for (int axis = 1; axis < x.rank() - 1; ++axis) {
    x = reduce(unfold(x, axis, size, stride == 0 ? size : stride), axis + 1, false);
  }
  return x;
}

}  // namespace

Value conv1d(const Traced& x, Index channels, Index size, const std::string& name,
             const ConvolutionOptions& options) {
  const CallSite site(x.place);
  if (x.rank() != 3) fail("conv1d: {} is not [batch, length, channels]", x);
  const Value patches = windows(x, 1, size, options);
  return dense(reshape(patches, join(patches.shape().axes(0, 2), {-1})), channels,
               layer_name(x.graph(), name, "conv"), filters_over(size, options));
}

Value conv2d(const Traced& x, Index channels, Index size, const std::string& name,
             const ConvolutionOptions& options) {
  const CallSite site(x.place);
  if (x.rank() != 4) fail("conv2d: {} is not [batch, height, width, channels]", x);
  const Value patches = swap_axes(windows(windows(x, 2, size, options), 1, size, options), 2, 3);
  return dense(reshape(patches, join(patches.shape().axes(0, 3), {-1})), channels,
               layer_name(x.graph(), name, "conv"), filters_over(size * size, options));
}

Value max_pool(const Traced& x, Index size, Index stride) {
  const CallSite site(x.place);
  return pool("max_pool", x, size, stride, max);
}

Value average_pool(const Traced& x, Index size, Index stride) {
  const CallSite site(x.place);
  return pool("average_pool", x, size, stride, mean);
}

}  // namespace weft
