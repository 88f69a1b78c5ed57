#include <weft/graph/kernels/scatter.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/window.hpp>

#include <algorithm>

namespace weft {
namespace {

struct Windows {
  int axis;
  Index length;
  Index size;
  Index stride;

  /// How many fit along the axis.
  [[nodiscard]] Index count() const {
    if (size < 1 || stride < 1) fail("the size {} and stride {} must be positive", size, stride);
    if (size > length) fail("a window of {} does not fit in a length of {}", size, length);
    return (Size(length) - size + stride) / stride;
  }

  /// A kernel that calls `visit(operands, start in the whole, start in the windows, elements)`.
  template <class Visit>
  [[nodiscard]] auto for_each(const Shape& whole, Visit visit) const {
    return [visit, slabs = Slabs(whole, axis), windows = count(), *this](Operands at) {
      const Index elements = size * slabs.inner;
      for (Index slab = 0; slab < slabs.outer; ++slab) {
        for (Index i = 0; i < windows; ++i) {
          visit(at, (slab * length + i * stride) * slabs.inner, (slab * windows + i) * elements,
                elements);
        }
      }
    };
  }
};

struct WindowOp : BuiltinOp {
  WindowOp(const OpKind& kind, int axis, Index length, Index size, Index stride)
      : BuiltinOp(kind), windows{axis, length, size, stride} {}

  std::optional<Attributes> attributes() const override {
    return Attributes{{"axis", windows.axis},
                      {"length", windows.length},
                      {"size", windows.size},
                      {"stride", windows.stride}};
  }
  std::shared_ptr<const Op> with_sizes(const Sizes& sizes,
                                       const Inputs& /*inputs*/) const override {
    static_cast<void>(
        Windows{windows.axis, sizes.of(windows.length), windows.size, windows.stride}.count());
    return with_exact_attributes(*this, sizes);
  }
  Value over_ranks(const OnRanks& at) const override {
    if (counts_rows(windows.length))
      fail("{} runs along the rows, so it cannot be distributed", at.local);
    return at.local;
  }
  Value vmap(const Mapping& at) const override {
    Attributes shifted = attributes().value();
    shifted[0].value = windows.axis + 1;
    return apply_op(kind().make(kind(), shifted), at.inputs);
  }
  Split split(const Signature& /*signature*/) const override {
    return windows.axis > 0 ? Split::rows({0}) : Split{};
  }

  Windows windows;
};

struct Unfold final : WindowOp, Expressible {
  using WindowOp::WindowOp;

  Type infer(const Inputs& inputs) const override {
    const Shape& shape = inputs[0].shape();
    const Shape front = join(shape.axes(0, windows.axis), {windows.count(), windows.size});
    return {join(front, shape.axes(windows.axis + 1)), inputs[0].dtype()};
  }
  Kernel kernel(const Signature& signature) const override {
    return dispatch(signature.output.dtype, [&]<class T>(T) -> Kernel {
      return windows.for_each(signature.inputs[0].shape,
                              [](Operands at, Index from, Index to, Index n) {
                                std::copy_n(at.input<T>(0) + from, n, at.output<T>() + to);
                              });
    });
  }
  bool prefers_its_kernel(const Value& /*node*/) const override { return true; }
  TermId express(Expression& terms, std::span<const TermId> inputs,
                 const Signature& signature) const override {
    const Slabs slabs(signature.inputs[0].shape, windows.axis);
    return terms.view(
        inputs[0], {slabs.outer, windows.count(), windows.size, slabs.inner},
        {0, {slabs.count * slabs.inner, windows.stride * slabs.inner, slabs.inner, 1}});
  }
  /// Windows that follow one another are a reshape.
  Value simplify(const Site& site) const override {
    if (windows.size != windows.stride) return {};
    return reshape(slice(site.inputs[0], windows.axis, 0, windows.count() * windows.size),
                   site.type.shape);
  }
  Value gradient(const Backward& at) const override {
    return fold(at.adjoint, windows.axis, windows.length, windows.stride);
  }
};

struct Fold final : WindowOp {
  using WindowOp::WindowOp;

  Type infer(const Inputs& inputs) const override {
    const Value& x = inputs[0];
    require_float(x);
    if (x.shape()[windows.axis] != windows.count()) {
      fail("a length of {} holds {} windows at stride {}, but {} has {}", Size(windows.length),
           Size(windows.count()), windows.stride, x,
           detail::size_to_string(x.shape()[windows.axis]));
    }
    const Shape front = join(x.shape().axes(0, windows.axis), {windows.length});
    return {join(front, x.shape().axes(windows.axis + 2)), x.dtype()};
  }
  Kernel kernel(const Signature& signature) const override {
    const Index bytes = element_bytes(signature.output.dtype);
    const auto add_windows = windows.for_each(
        signature.output.shape, [bytes, add = row_loops(signature.output.dtype).add_run](
                                    Operands at, Index to, Index from, Index n) {
          add(at.input<std::byte>(0) + from * bytes, n, at.output<std::byte>() + to * bytes);
        });
    return [add_windows, size = signature.output.bytes()](Operands at) {
      std::fill_n(at.output<std::byte>(), size, std::byte{0});
      add_windows(at);
    };
  }
  /// As for Unfold. The sum turns -0 into 0, as the kernel does.
  Value simplify(const Site& site) const override {
    if (windows.size != windows.stride) return {};
    const Index covered = windows.count() * windows.size;
    return pad(reshape(site.inputs[0] + 0, site.type.shape.with(windows.axis, covered)),
               windows.axis, 0, windows.length - covered);
  }
  Value gradient(const Backward& at) const override {
    return unfold(at.adjoint, windows.axis, windows.size, windows.stride);
  }
};

}  // namespace

constinit const OpKind kinds::unfold = kind_of<Unfold, int, Index, Index, Index>("unfold");
constinit const OpKind kinds::fold = kind_of<Fold, int, Index, Index, Index>("fold");

Value unfold(const Traced& x, Axis axis, Index size, Index stride) {
  const CallSite site(x.place);
  const int position = resolve_axis("unfold", x, axis);
  return apply_op(Unfold(kinds::unfold, position, x.shape()[position], size, stride), {x});
}

Value fold(const Traced& windows, Axis axis, Index length, Index stride) {
  const CallSite site(windows.place);
  const int position = resolve_axis("fold", windows, axis);
  const Index size = fixed_size("fold", windows, resolve_axis("fold", windows, position + 1));
  return apply_op(Fold(kinds::fold, position, length, size, stride), {windows});
}

}  // namespace weft
