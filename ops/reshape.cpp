#include <weft/graph/convert.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/identity.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>

namespace weft {
namespace {

struct Reshape final : BuiltinOp {
  explicit Reshape(const Shape& target) : BuiltinOp(kinds::reshape), shape(target) {}

  Type infer(const Inputs& inputs) const override {
    const Value& x = inputs[0];
    const Size elements = x.shape().elements();
    Shape result = shape;
    if (const Index* rest = std::ranges::find(shape, -1); rest != shape.end()) {
      const Axis axis = rest - shape.begin();
      const Size others = shape.with(axis, 1).elements();
      result = shape.with(axis, others == 0 ? elements : elements / others);
    }
    if (result.elements() != elements) {
      fail("cannot turn {} into {}: the numbers of elements differ", x, shape);
    }
    return {result, x.dtype()};
  }
  Kernel kernel(const Signature& signature) const override { return copy_kernel(signature); }
  Value gradient(const Backward& at) const override {
    return reshape(at.adjoint, at.inputs[0].shape());
  }
  std::optional<Attributes> attributes() const override { return Attributes{{"shape", shape}}; }
  Value vmap(const Mapping& at) const override {
    return reshape(at.inputs[0], join({at.rows}, at.node.shape()));
  }
  Traits traits() const override { return {.view = true, .never_throws = true}; }
  Value simplify(const Site& site) const override {
    const Value source = before_broadcast(site.inputs[0]);
    if (source.is(site.inputs[0]) || source.shape().size() != 1) return {};
    return broadcast_to(reshape(source, {}), site.type.shape);
  }

  Shape shape;
};

/// The number of elements in a shape.
struct SizeOf final : BuiltinOp {
  SizeOf(const Shape& axes, DType result)
      : BuiltinOp(kinds::size_of),
        shape(axes),
        size(axes.rank() == 1 ? axes[0] : Index{axes.elements()}),
        dtype(result) {}

  std::string name() const override { return size == batch ? "row_count" : "size_of"; }
  Type infer(const Inputs& /*inputs*/) const override { return {{}, dtype}; }
  Kernel kernel(const Signature& signature) const override {
    return dispatch(signature.output.dtype, [&]<class T>(T) -> Kernel {
      return [number = convert<T>(static_cast<double>(size))](Operands at) {
        *at.output<T>() = number;
      };
    });
  }
  std::optional<Attributes> attributes() const override {
    return Attributes{{"shape", shape}, {"dtype", dtype}};
  }
  std::shared_ptr<const Op> with_sizes(const Sizes& sizes,
                                       const Inputs& /*inputs*/) const override {
    return std::make_shared<SizeOf>(sizes.of(shape), dtype);
  }
  Value over_ranks(const OnRanks& at) const override {
    if (!counts_rows(size)) return at.local;
    if (counts_rows(Size(size) / batch))
      fail("{} is no multiple of the rows, so it cannot be distributed", Size(size));
    return at.combine(Combine::sum, at.local);
  }

  Shape shape;
  Index size;
  DType dtype;
};

}  // namespace

constinit const OpKind kinds::reshape = kind_of<Reshape, Shape>("reshape");
constinit const OpKind kinds::size_of = kind_of<SizeOf, Shape, DType>("size_of");

Value reshape(const Traced& x, const Shape& shape) {
  const CallSite site(x.place);
  return x.shape() == shape ? identity(x) : apply_op(Reshape(shape), {x});
}

Value expand_dims(const Traced& x, Axis axis) {
  const CallSite site(x.place);
  const int position = axis.number < 0 ? axis.number + x.rank() + 1 : axis.number;
  if (position < 0 || position > x.rank()) {
    fail("expand_dims: {} has no place for an axis {}", x, axis.number);
  }
  return reshape(x, join(join(x.shape().axes(0, position), {1}), x.shape().axes(position)));
}

Value squeeze(const Traced& x, Axis axis) {
  const CallSite site(x.place);
  const int position = resolve_axis("squeeze", x, axis);
  if (x.shape()[position] != 1) fail("squeeze: axis {} of {} is not of size 1", axis.number, x);
  return reshape(x, join(x.shape().axes(0, position), x.shape().axes(position + 1)));
}

Value row_count(const Traced& x) {
  const CallSite site(x.place);
  const Graph graph = x.graph();
  return element_count(graph, {x.shape()[resolve_axis("row_count", x, 0)]}, graph.dtype());
}

Value element_count(Graph graph, const Shape& shape, DType dtype) {
  // A rank's share is the product of its own symbolic sizes, so those stay together.
  Shape fixed;
  Shape symbolic;
  for (const Index size : shape) (is_symbolic(size) ? symbolic : fixed).push_back(size);
  Value count = graph.constant(static_cast<double>(fixed.size()), dtype);
  if (symbolic.rank() == 0) return count;
  return count * graph.apply(std::make_shared<SizeOf>(symbolic, dtype), {});
}

Value size_value(Graph graph, Index size, std::source_location place) {
  const CallSite site(place);
  const DType dtype = graph.dtype();
  return element_count(std::move(graph), {size}, dtype);
}

}  // namespace weft
