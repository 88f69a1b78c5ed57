#include <weft/graph/call_site.hpp>
#include <weft/models/layers/convolution.hpp>
#include <weft/models/layers/support.hpp>
#include <weft/ops/ops.hpp>

namespace weft {
namespace {

struct ConvolutionKind {
  std::string_view name;
  int spatial_axes;
  bool is_transposed;
};

Value convolve(const ConvolutionKind& kind, const Value& x, Index channels, Index size,
               const std::string& name, const ConvolutionOptions& options) {
  if (x.rank() != kind.spatial_axes + 2)
    fail("{}: {} is not [batch, {}, channels]", kind.name, x,
         kind.spatial_axes == 1 ? "length" : "height, width");
  const Index given = feature_count(kind.name, x);
  const Index groups = options.groups;
  if (channels < 1 || size < 1)
    fail("{}: the channels {} and the size {} must be positive", kind.name, channels, size);
  if (groups < 1 || given % groups != 0 || channels % groups != 0)
    fail("{}: {} groups must divide both the channels of {} and the {} new ones", kind.name, groups,
         x, channels);
  const Shape taps = kind.spatial_axes == 1 ? Shape{size} : Shape{size, size};
  const Shape filters = join(
      taps, kind.is_transposed ? Shape{channels / groups, given} : Shape{given / groups, channels});

  Graph graph = x.graph();
  const std::string stem = layer_name(graph, name, "conv");
  const Value weight = graph.parameter(stem + ".weight", {taps.size() * filters[-2], filters[-1]},
                                       for_window(options.filters.weight, taps.size()));
  const Value sums = (kind.is_transposed ? conv_transpose : conv)(
      x, reshape(weight, filters),
      {options.stride, options.padding, options.padding_after.value_or(options.padding),
       options.dilation, groups, options.output_padding});
  return options.filters.bias
             ? sums + graph.parameter(stem + ".bias", {channels}, options.filters.bias)
             : sums;
}

Value pool(const char* name, Value x, Index size, Index stride,
           Value (*reduce)(const Traced&, Axis, bool)) {
  if (x.rank() < 3) fail("{}: {} needs an axis between the rows and the channels", name, x);
  if (size < 1 || stride < 0)
    fail("{}: there are no windows of size {} at a stride of {}", name, size, stride);
  if (size > std::ranges::min(x.shape().axes(1, x.rank() - 1)))
    fail("{}: a window of {} does not fit in {}; its channels must come last", name, size, x);
  for (int axis = 1; axis < x.rank() - 1; ++axis)
    x = reduce(unfold(x, axis, size, stride == 0 ? size : stride), axis + 1, false);
  return x;
}

}  // namespace

Value conv1d(const Traced& x, Index channels, Index size, const std::string& name,
             const ConvolutionOptions& options) {
  const CallSite site(x.place);
  return convolve({"conv1d", 1, false}, x, channels, size, name, options);
}

Value conv2d(const Traced& x, Index channels, Index size, const std::string& name,
             const ConvolutionOptions& options) {
  const CallSite site(x.place);
  return convolve({"conv2d", 2, false}, x, channels, size, name, options);
}

Value conv_transpose1d(const Traced& x, Index channels, Index size, const std::string& name,
                       const ConvolutionOptions& options) {
  const CallSite site(x.place);
  return convolve({"conv_transpose1d", 1, true}, x, channels, size, name, options);
}

Value conv_transpose2d(const Traced& x, Index channels, Index size, const std::string& name,
                       const ConvolutionOptions& options) {
  const CallSite site(x.place);
  return convolve({"conv_transpose2d", 2, true}, x, channels, size, name, options);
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
