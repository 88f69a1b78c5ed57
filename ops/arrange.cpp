#include <weft/ops/along_axis.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/arrange.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/call.hpp>
#include <weft/ops/identity.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/select.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/variants.hpp>

#include <utility>

namespace weft {
namespace {

struct Flip final : AlongAxis<> {
  explicit Flip(int position) : AlongAxis(kinds::flip, position) {}

  Type infer(const Inputs& inputs) const override { return inputs[0].type(); }
  Kernel kernel(const Signature& signature) const override {
    return dispatch(signature.output.dtype, [&]<class T>(T) -> Kernel {
      return [slabs = Slabs(signature.output.shape, axis)](Operands at) {
        const Index size = slabs.count * slabs.inner;
        T* to = at.output<T>();
        for (Index slab = 0; slab < slabs.outer; ++slab) {
          const T* from = at.input<T>(0) + slab * size;
          if (slabs.inner == 1) {
            to = std::reverse_copy(from, from + size, to);
            continue;
          }
          for (Index i = slabs.count - 1; i >= 0; --i)
            to = std::copy_n(from + i * slabs.inner, slabs.inner, to);
        }
      };
    });
  }
  Value gradient(const Backward& at) const override { return flip(at.adjoint, axis); }
};

/// A size, or a number of either sign, as an i32 scalar.
Value whole_number(Graph graph, Index number) {
  return is_symbolic(number) ? element_count(graph, {number}, DType::i32)
                             : graph.constant(static_cast<double>(number), DType::i32);
}

Value triangle_of(std::string_view op, const Value& x, Index diagonal, bool is_lower) {
  if (x.rank() < 2) fail("{}: {} is not a matrix or a stack of them", op, x);
  const Graph graph = x.graph();
  // No matrix is this large, and the sum cannot wrap.
  constexpr Index far = Index{1} << 30;
  const Value edge =
      expand_dims(positions(graph, x.shape()[-2]), 1) +
      whole_number(graph, is_symbolic(diagonal) ? diagonal : std::clamp(diagonal, -far, far));
  const Value columns = expand_dims(positions(graph, x.shape()[-1]), 0);
  const Value inside =
      call(kinds::less_equal, {is_lower ? columns : edge, is_lower ? edge : columns});
  return keep(x, unchecked_cast(inside, x.dtype()));
}

}  // namespace

constinit const OpKind kinds::flip = kind_of<Flip, int>("flip");

Value arange(Graph graph, Index stop, std::source_location place) {
  return arange(std::move(graph), 0, stop, 1, place);
}

Value arange(Graph graph, Index start, Index stop, Index step, std::source_location place) {
  const CallSite site(place);
  if (step == 0 || !std::in_range<std::int32_t>(step))
    fail("arange: the step cannot be {}", Size(step));
  for (const Index end : {start, stop}) {
    if (!is_symbolic(end) && !std::in_range<std::int32_t>(end))
      fail("arange: {} does not fit in i32", end);
  }
  const Size span = step > 0 ? Size(stop) - start : Size(start) - stop;
  const Index count = (span + (std::abs(step) - 1)) / std::abs(step);
  const Value places = positions(graph, std::max<Index>(count, 0));
  return start == 0 && step == 1 ? places : whole_number(graph, start) + step * places;
}

Value flip(const Traced& x, Axis axis) {
  const CallSite site(x.place);
  return apply_op(Flip(resolve_axis("flip", x, axis)), {x});
}

Value roll(const Traced& x, Index shift, Axis axis) {
  const CallSite site(x.place);
  const Index size = x.shape()[resolve_axis("roll", x, axis)];
  const Index places = size == 0 || is_symbolic(shift) ? shift : shift % size;
  if (size == 0 || places == 0) return identity(x);
  const Index cut = places > 0 ? Index{Size(size) - places} : -places;
  return concatenate({slice(x, axis, cut, size), slice(x, axis, 0, cut)}, axis);
}

Value tile(const Traced& x, const Shape& repeats) {
  const CallSite site(x.place);
  Value result = identity(x);
  while (result.rank() < repeats.rank()) result = expand_dims(result, 0);
  for (int axis = -1; axis >= -repeats.rank(); --axis) {
    if (repeats[axis] < 0) fail("tile: cannot repeat {} {} times", x, repeats[axis]);
    if (repeats[axis] == 1) continue;
    const Shape shape = result.shape();
    const Value one = expand_dims(result, axis - 1);
    result = reshape(broadcast_to(one, one.shape().with(axis - 1, repeats[axis])),
                     shape.with(axis, Size(repeats[axis]) * shape[axis]));
  }
  return result;
}

Value tril(const Traced& x, Index diagonal) {
  const CallSite site(x.place);
  return triangle_of("tril", x, diagonal, true);
}

Value triu(const Traced& x, Index diagonal) {
  const CallSite site(x.place);
  return triangle_of("triu", x, diagonal, false);
}

}  // namespace weft
