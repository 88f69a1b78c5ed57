#include <weft/autodiff/grad.hpp>
#include <weft/onnx/convolution.hpp>
#include <weft/ops/builtin.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/variants.hpp>

namespace weft::onnx_writer {
namespace {

Value forward_in_steps(const Value& node, Value x, const Value& filters) {
  const auto groups = attribute_of<Index>(node, "groups");
  const std::array<WindowAxis, 2> axes = windows_of(node);
  const Size channels = Size(x.shape()[-1]) / groups;
  // Each spatial axis in turn becomes two at the front: its windows and their taps.
  for (const WindowAxis& axis : axes) {
    const Value starts = axis.stride * expand_dims(arange(x.graph(), axis.output), 1);
    const Value lines =
        pad(move_axis(x, &axis == axes.data() ? 1 : 3, 0), 0, axis.padding, axis.padding_after);
    x = unchecked_gather(lines, starts + axis.dilation * arange(x.graph(), axis.taps));
  }
  const Value sums =
      einsum("wjhingc,ijcgf->nhwgf", reshape(x, join(x.shape().axes(0, 5), {groups, channels})),
             reshape(filters, {axes[0].taps, axes[1].taps, channels, groups, -1}));
  return reshape(sums, join(sums.shape().axes(0, 3), {filters.shape()[1]}));
}

}  // namespace

bool is_plain_convolution(const Value& node) {
  return attribute_of<ConvolutionForm>(node, "form") == ConvolutionForm::forward &&
         node.dtype() == DType::f32 && !is_symbolic(attribute_of<Index>(node, "groups"));
}

/// The other two forms are gradients of the forward one.
Value convolution_in_steps(const Value& node) {
  const auto form = attribute_of<ConvolutionForm>(node, "form");
  const Value a = node.input(0);
  const Value b = node.input(1);
  if (form == ConvolutionForm::forward) return forward_in_steps(node, a, b);
  const Value unknown = zeros_like(node);
  return form == ConvolutionForm::transposed
             ? vjp(forward_in_steps(node, unknown, transpose(b)), {unknown}, a)[0]
             : vjp(forward_in_steps(node, a, unknown), {unknown}, b)[0];
}

}  // namespace weft::onnx_writer
