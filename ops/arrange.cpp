#include <weft/graph/kernels/scatter.hpp>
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
    const Slabs slabs(signature.output.shape, axis);
    // A tile of the first axis comes from the other end of the whole.
    const Index rows_after = signature.inputs[0].shape[axis] - slabs.count;
    return [=, bytes = slabs.inner * element_bytes(signature.output.dtype),
            reverse = row_loops(signature.output.dtype).reverse](Operands at) {
      const std::byte* from =
          at.input<std::byte>(0) + (rows_after > 0 ? rows_after - at.first_row : 0) * bytes;
      for (Index row = 0; row < slabs.outer * slabs.count; row += slabs.count)
        reverse({slabs.count, slabs.inner, slabs.count}, from + row * bytes,
                at.output<std::byte>() + row * bytes);
    };
  }
  Split split(const Signature& /*signature*/) const override {
    return axis > 0 ? Split::rows({0}) : Split::rows({});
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
  return start == 0 && step == 1 ? places : whole_number(std::move(graph), start) + step * places;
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
  Shape shape = x.shape();
  while (shape.rank() < repeats.rank()) shape = join({1}, shape);
  // Each repeat is a new axis before the one that it repeats.
  Shape once;
  Shape repeated;
  Shape result;
  for (int axis = -shape.rank(); axis < 0; ++axis) {
    const Index times = -axis <= repeats.rank() ? repeats[axis] : 1;
    if (times < 0) fail("tile: cannot repeat {} {} times", x, times);
    if (times != 1) {
      once.push_back(1);
      repeated.push_back(times);
    }
    if (shape[axis] != 1) {
      once.push_back(shape[axis]);
      repeated.push_back(shape[axis]);
    }
    result.push_back(Size(times) * shape[axis]);
  }
  return reshape(broadcast_to(reshape(x, once), repeated), result);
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
