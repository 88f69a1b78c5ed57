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

Index batch_axes(const Shape& shape) { return std::count(shape.begin(), shape.end(), batch); }
Index fixed_elements(const Shape& shape) { return shape.with_batch(1).size(); }

struct Reshape final : BuiltinOp {
  explicit Reshape(const Shape& target) : BuiltinOp(kinds::reshape), shape(target) {}

  Type infer(const Inputs& inputs) const override {
    const Value& x = inputs[0];
    if (batch_axes(x.shape()) != batch_axes(shape)) {
      fail("cannot turn {} into {}: batch must stay an axis of its own", x, shape);
    }
    const Index elements = fixed_elements(x.shape());
    Shape result = shape;
    if (const Index* rest = std::find(shape.begin(), shape.end(), -1); rest != shape.end()) {
      const Axis axis = rest - shape.begin();
      result = shape.with(axis, elements / std::max<Index>(fixed_elements(shape.with(axis, 1)), 1));
    }
    if (fixed_elements(result) != elements) {
      fail("cannot turn {} into {}: the numbers of elements differ", x, shape);
    }
    return {result, x.dtype()};
  }
  Kernel kernel(const Signature& signature) const override { return copy_kernel(signature); }
  Value gradient(const Backward& at) const override {
    return reshape(at.adjoint, at.inputs[0].shape());
  }
  std::optional<Attributes> attributes() const override { return Attributes{{"shape", shape}}; }
  Traits traits() const override { return {.view = true, .never_throws = true}; }
  Value simplify(const Site& site) const override {
    const Value source = before_broadcast(site.inputs[0]);
    if (source.is(site.inputs[0]) || source.shape().size() != 1) return {};
    return broadcast_to(reshape(source, {}), site.type.shape);
  }

  Shape shape;
};

struct BatchSize final : BuiltinOp {
  explicit BatchSize(DType result) : BuiltinOp(kinds::row_count), dtype(result) {}

  Type infer(const Inputs& /*inputs*/) const override { return {{}, dtype}; }
  Kernel kernel(const Signature& signature) const override {
    return dispatch(signature.output.dtype, [&]<class T>(T) -> Kernel {
      return [rows = static_cast<T>(signature.batch_rows)](Operands at) { *at.output<T>() = rows; };
    });
  }
  std::optional<Attributes> attributes() const override { return Attributes{{"dtype", dtype}}; }
  Value over_ranks(const OnRanks& at) const override { return at.combine(Combine::sum, at.local); }

  DType dtype;
};

}  // namespace

constinit const OpKind kinds::reshape = kind_of<Reshape, Shape>("reshape");
constinit const OpKind kinds::row_count = kind_of<BatchSize, DType>("row_count");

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
  Value count = graph.constant(static_cast<double>(fixed_elements(shape)), dtype);
  for (Index i = 0; i < batch_axes(shape); ++i) {
    count = count * graph.apply(std::make_shared<BatchSize>(dtype), {});
  }
  return count;
}

}  // namespace weft
