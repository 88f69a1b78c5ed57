#include <weft/graph/kernels/convolution.hpp>
#include <weft/graph/kernels/order.hpp>
#include <weft/graph/memory.hpp>
#include <weft/ops/arrange.hpp>
#include <weft/ops/convolution.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/transpose.hpp>
#include <weft/ops/variants.hpp>

namespace weft {
namespace {

using WindowAxes = std::array<WindowAxis, 2>;

/// Its images have two spatial axes, and its filters are a matrix; see ConvolutionLayout.
struct Convolution final : BuiltinOp {
  using enum ConvolutionForm;
  using List = std::vector<Index>;

  Convolution(ConvolutionForm which, Index parts, const WindowAxes& windows)
      : BuiltinOp(kinds::convolution), form(which), groups(parts), axes(windows) {}
  Convolution(ConvolutionForm which, Index parts, const List& down, const List& across)
      : Convolution(which, parts, {axis_from(down), axis_from(across)}) {}

  static WindowAxis axis_from(const List& n) {
    return {n.at(0), n.at(1), n.at(2), n.at(3), n.at(4), n.at(5), n.at(6)};
  }
  static List list_of(const WindowAxis& a) {
    return {a.input, a.output, a.taps, a.stride, a.dilation, a.padding, a.padding_after};
  }
  std::optional<Attributes> attributes() const override {
    return Attributes{{"form", form},
                      {"groups", groups},
                      {"down", list_of(axes[0])},
                      {"across", list_of(axes[1])}};
  }
  std::shared_ptr<const Op> with_sizes(const Sizes& sizes,
                                       const Inputs& /*inputs*/) const override {
    for (const WindowAxis& axis : axes) {
      if (sizes.of(axis.output) < 1)
        fail("no window of {} taps fits in a length of {}, for {}; feed more, or add padding",
             axis.taps, sizes.of(axis.input), sizes);
    }
    WindowAxes exact = axes;
    for (WindowAxis& axis : exact) {
      axis.input = sizes.of(axis.input);
      axis.output = sizes.of(axis.output);
    }
    // A `vmap` over no rows has no groups, and an empty result.
    const Convolution op(form, std::max<Index>(sizes.of(groups), 1), exact);
    return op.attributes() == attributes() ? nullptr : std::make_shared<Convolution>(op);
  }
  std::string name() const override {
    if (form == of_filters) return "conv_filter_gradient";
    return form == forward ? "conv" : "conv_transpose";
  }

  [[nodiscard]] Index taps() const { return axes[0].taps * axes[1].taps; }
  [[nodiscard]] ConvolutionLayout layout(const Signature& signature) const {
    const Shape& first = signature.inputs[0].shape;
    const Index channels = (form == transposed ? signature.output.shape : first)[-1];
    return {first[0], channels, (form == transposed ? first : signature.output.shape)[-1], groups,
            axes};
  }

  Type infer(const Inputs& inputs) const override {
    require_float(inputs[0]);
    require_same_dtype(inputs[0], inputs[1]);
    const Shape& a = inputs[0].shape();
    const Shape& b = inputs[1].shape();
    const DType dtype = inputs[0].dtype();
    if (form == forward) return {{a[0], axes[0].output, axes[1].output, b[1]}, dtype};
    if (form == transposed)
      return {{a[0], axes[0].input, axes[1].input, Size(b[1]) / taps() * groups}, dtype};
    return {{Size(a[-1]) / groups * taps(), b[-1]}, dtype};
  }
  Kernel kernel(const Signature& signature) const override {
    return convolution_kernel(form, layout(signature), signature.output);
  }
  Index scratch_bytes(const Signature& signature) const override {
    return convolution_scratch_bytes(form, layout(signature), signature.output);
  }

  Value gradient(const Backward& at) const override {
    const auto apply = [&](ConvolutionForm other, const Value& a, const Value& b) {
      return apply_op(Convolution(other, groups, axes), {a, b});
    };
    const Value& a = at.inputs[0];
    const Value& b = at.inputs[1];
    const Value& g = at.adjoint;
    if (form == of_filters)
      return at.input == 0 ? apply(transposed, b, transpose(g)) : apply(forward, a, g);
    if (at.input == 0) return apply(form == forward ? transposed : forward, g, transpose(b));
    const bool ignores_rows = !at.live_rows.empty() && at.live_rows.rank() == 1;
    const Value live = ignores_rows ? finite_unless(a, along_rows(at.live_rows, a)) : a;
    return form == forward ? apply(of_filters, live, g) : transpose(apply(of_filters, g, live));
  }

  /// Rows that share their filters are more images. Otherwise they are more groups.
  Value vmap(const Mapping& at) const override {
    const Shape result = join({at.rows}, at.node.shape());
    const auto merged = [](const Value& x, int axis) {
      const Shape& shape = x.shape();
      return reshape(x, join(join(shape.axes(0, axis), {shape.axes(axis, axis + 2).elements()}),
                             shape.axes(axis + 2)));
    };
    if (form != of_filters && !at.is_mapped[1])
      return reshape(apply_op(*this, {merged(at.inputs[0], 0), at.inputs[1]}), result);
    if (at.rows == 0) return {};
    const auto in_columns = [&](const Value& x) {
      return merged(move_axis(x, 0, x.rank() - 2), x.rank() - 2);
    };
    const Inputs inputs = inputs_with_rows(at);
    const Value all = apply_op(
        Convolution(form, Size(at.rows) * groups, axes),
        {in_columns(inputs[0]), form == transposed ? merged(inputs[1], 0) : in_columns(inputs[1])});
    const int last = at.node.rank() - 1;
    return move_axis(reshape(all, join(at.node.shape().axes(0, last), {at.rows, result[-1]})), last,
                     0);
  }

  /// At a stride of 1, the forward and the transposed form are the same sum with the taps reversed,
  /// over these windows.
  [[nodiscard]] std::optional<WindowAxes> mirrored() const {
    WindowAxes result = axes;
    for (WindowAxis& axis : result) {
      const Index reach = axis.reach();
      if (axis.stride > 1 || std::max(axis.padding, axis.padding_after) > reach) return {};
      axis = {axis.output,
              axis.input,
              axis.taps,
              1,
              axis.dilation,
              reach - axis.padding,
              reach - axis.padding_after};
    }
    return result;
  }

  /// With few filters, the transposed form fills more lanes, as its vectors run across a whole row
  /// of taps. A depthwise forward one keeps its sums in registers.
  Value regroup(const Inputs& inputs, const Type& type) const override {
    const Index channels = inputs[0].shape()[-1];
    const Index filters = type.shape[-1];
    const Index ways = ways_of(type.dtype);
    const std::optional<WindowAxes> windows = mirrored();
    if (!windows || form == of_filters || filters == 0) return {};
    if (form == transposed) {
      if (!layout({{inputs[0].type()}, type}).is_depthwise()) return {};
      return apply_op(Convolution(forward, groups, *windows),
                      {inputs[0], flip(transpose(inputs[1]), 0)});
    }
    // Adding to memory costs about as much as 8 more channels would.
    if (groups > 1 || axes[1].dilation > 1 ||
        divide_up(axes[1].taps * filters, ways) * (channels + 8) >=
            axes[1].taps * divide_up(filters, ways) * channels * 3 / 4)
      return {};
    const Value reversed =
        swap_axes(flip(reshape(inputs[1], {taps(), channels, filters}), 0), 0, 1);
    return apply_op(Convolution(transposed, 1, *windows),
                    {inputs[0], reshape(reversed, {channels, taps() * filters})});
  }

  int independent_axes(const Value& /*node*/, std::size_t input) const override {
    return form != of_filters && input == 0 ? 1 : 0;
  }
  /// The filters' gradient is summed as the images come, if it is small or they are large.
  Split split(const Signature& signature) const override {
    const ConvolutionLayout sizes = layout(signature);
    const Index pixels = std::max<Index>(sizes.pixels(), 1);
    if (form != of_filters) return {Split::Kind::rows, {0}, divide_up(128, pixels)};
    // Adding an element to a total costs as much as a hundred windows do.
    const Index block = std::clamp<Index>(sizes.images / 16, 2, std::max<Index>(2048 / pixels, 2));
    const bool is_in_blocks = sizes.images >= 2 * block &&
                              (sizes.depth() * sizes.filters <= 8192 || block * pixels >= 1024);
    return is_in_blocks ? Split{Split::Kind::sum_of_rows, {0, 1}, block}
                        : Split{Split::Kind::rows, {}, 160};
  }
  double cost(const Signature& signature) const override {
    const ConvolutionLayout sizes = layout(signature);
    const Index lanes = sizes.groups == sizes.filters
                            ? sizes.filters + 16
                            : sizes.groups * round_up(sizes.filters / sizes.groups, 16);
    return 0.012 * static_cast<double>(sizes.images * sizes.pixels()) *
           static_cast<double>(sizes.depth() * lanes);
  }
  Value over_ranks(const OnRanks& at) const override {
    if (counts_rows(axes[0].input) || counts_rows(axes[1].input))
      fail("{} runs along the rows, so it cannot be distributed", at.local);
    return form == of_filters && counts_rows(at.inputs[0].shape()[0])
               ? at.combine(Combine::sum, at.local)
               : at.local;
  }

  ConvolutionForm form;
  Index groups;
  WindowAxes axes;
};

/// A call of `conv` or `conv_transpose`.
struct ConvolutionCall {
  void check() const {
    if (x.rank() != 3 && x.rank() != 4)
      fail("{}: {} is not [batch, length, channels] or [batch, height, width, channels]", op(), x);
    if (filters.rank() != x.rank() || filters.shape().has_symbols() ||
        filters.shape().size() == 0) {
      fail("{}: {} needs filters of fixed sizes [taps, {}channels, outputs], not {}", op(), x,
           x.rank() == 4 ? "taps, " : "", filters);
    }
    const Index groups = options.groups;
    if (groups < 1 || filters.shape()[-1] % groups != 0)
      fail("{}: the last axis of {} cannot be cut into {} equal groups", op(), filters, groups);
    const Index taken = is_transposed ? filters.shape()[-1] : filters.shape()[-2] * groups;
    if (x.shape()[-1] != taken) {
      fail(
          "{}: the filters {} take {} channels, but {} has {}; its channels must come last, and "
          "the filters must end with [{}]",
          op(), filters, taken, x, Size(x.shape()[-1]),
          is_transposed ? "outputs / groups, channels" : "channels / groups, outputs");
    }
  }

  [[nodiscard]] WindowAxis windows(int axis) const {
    const auto setting = [&](std::string_view name, const PerAxis& given, Index least) {
      if (x.rank() == 3 && given.height != given.width)
        fail("{}: {} has one spatial axis, so give one {}", op(), x, name);
      const Index number = axis == x.rank() - 2 ? given.width : given.height;
      if (number < least || number > std::numeric_limits<std::int32_t>::max())
        fail("{}: the {} cannot be {}; it must be a number from {} up", op(), name, Size(number),
             least);
      return number;
    };
    const Index size = x.shape()[axis];
    WindowAxis result{size,
                      size,
                      filters.shape()[axis - 1],
                      setting("stride", options.stride, 1),
                      setting("dilation", options.dilation, 1),
                      setting("padding", options.padding, 0),
                      setting("padding_after", options.padding_after.value_or(options.padding), 0)};
    const Index zeros = result.padding + result.padding_after;
    const Index more = setting("output_padding", options.output_padding, 0);
    if (more >= (is_transposed ? result.stride : 1))
      fail("{}: output_padding is for conv_transpose, and must be less than the stride", op());
    const Index span = result.reach() + 1;
    if (is_transposed) {
      result.input = (Size(size) - 1) * result.stride + (span - zeros + more);
      if (result.input < 1)
        fail("{}: the padding leaves nothing of axis {} of {}; use less", op(), axis, x);
    } else {
      if (size + zeros < span)
        fail("{}: a window of {} does not fit in axis {} of {}; add padding", op(), span, axis, x);
      result.output = (Size(size) + (zeros - span + result.stride)) / result.stride;
    }
    return result;
  }

  [[nodiscard]] Value result() const {
    check();
    const bool is_flat = x.rank() == 3;
    const WindowAxes axes{is_flat ? WindowAxis() : windows(1), windows(x.rank() - 2)};
    const Value matrix = reshape(filters, {-1, filters.shape()[-1]});
    const Value images =
        apply_op(Convolution(is_transposed ? ConvolutionForm::transposed : ConvolutionForm::forward,
                             options.groups, axes),
                 {is_flat ? expand_dims(x, 1) : x, is_transposed ? transpose(matrix) : matrix});
    return is_flat ? squeeze(images, 1) : images;
  }

  [[nodiscard]] std::string_view op() const { return is_transposed ? "conv_transpose" : "conv"; }

  const Value& x;
  const Value& filters;
  const ConvOptions& options;
  bool is_transposed;
};

}  // namespace

constinit const OpKind kinds::convolution =
    kind_of<Convolution, ConvolutionForm, Index, Convolution::List, Convolution::List>(
        "convolution");

std::array<WindowAxis, 2> windows_of(const Value& convolution) {
  return convolution.op_as<Convolution>()->axes;
}

Value conv(const Traced& x, const Traced& filters, const ConvOptions& options) {
  const CallSite site(x.place);
  return ConvolutionCall{x, filters, options, false}.result();
}

Value conv_transpose(const Traced& x, const Traced& filters, const ConvOptions& options) {
  const CallSite site(x.place);
  return ConvolutionCall{x, filters, options, true}.result();
}

}  // namespace weft
