#include <weft/ops/broadcast.hpp>
#include <weft/ops/identity.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/variants.hpp>

namespace weft {
namespace {

struct BroadcastTo final : ExpressedOp {
  explicit BroadcastTo(const Shape& target) : ExpressedOp(kinds::broadcast_to), shape(target) {}

  Type infer(const Inputs& inputs) const override {
    if (!broadcasts_to(inputs[0].shape(), shape)) fail("cannot stretch {} to {}", inputs[0], shape);
    return {shape, inputs[0].dtype()};
  }
  TermId express(Expression& terms, std::span<const TermId> inputs,
                 const Signature& signature) const override {
    return terms.broadcast(inputs[0], signature.output.shape);
  }
  std::optional<Attributes> attributes() const override { return Attributes{{"shape", shape}}; }
  Value gradient(const Backward& at) const override { return at.adjoint; }
  Value vmap(const Mapping& at) const override {
    Value x = at.inputs[0];
    while (x.rank() <= at.node.rank()) x = expand_dims(x, 1);
    return broadcast_to(x, join({at.rows}, at.node.shape()));
  }
  Traits traits() const override { return {.elementwise = true, .never_throws = true}; }
  Value simplify(const Site& site) const override {
    const Value source = before_broadcast(site.inputs[0]);
    if (source.shape().size() == site.type.shape.size()) return reshape(source, site.type.shape);
    return source.is(site.inputs[0]) ? Value() : broadcast_to(source, site.type.shape);
  }

  Shape shape;
};

}  // namespace

constinit const OpKind kinds::broadcast_to = kind_of<BroadcastTo, Shape>("broadcast_to");

Value before_broadcast(const Value& x) {
  return x.op_as<BroadcastTo>() != nullptr ? x.input(0) : x;
}

Shape broadcast_shape(const Inputs& values, std::source_location place) {
  const CallSite site(place);
  Shape shape;
  for (const Value& value : values) {
    while (shape.rank() < value.rank()) shape = join({1}, shape);
    for (int axis = -value.rank(); axis < 0; ++axis) {
      if (shape[axis] == 1) shape = shape.with(axis, value.shape()[axis]);
    }
  }
  for (const Value& value : values) {
    for (const Value& other : values) {
      for (int axis = -std::min(value.rank(), other.rank()); axis < 0; ++axis) {
        const Index size = value.shape()[axis];
        const Index other_size = other.shape()[axis];
        if (size == batch && other_size == 1 && value.rank() < other.rank() &&
            other.shape().axes(0, other.rank() - value.rank()).has_batch()) {
          fail(
              "{} and {} would pair every row with every other; reshape one of them, or if that "
              "is meant, give both the same number of axes",
              other, value);
        }
        if (size == other_size || size == 1 || other_size == 1) continue;
        fail(
            "cannot broadcast {} with {}: counted from the end, sizes must be equal or 1, but {} "
            "meets {}",
            value, other, detail::size_to_string(size), detail::size_to_string(other_size));
      }
    }
  }
  return shape;
}

Value broadcast_to(const Traced& x, const Shape& shape) {
  const CallSite site(x.place);
  return x.shape() == shape ? identity(x) : apply_op(BroadcastTo(shape), {x});
}

Value sum_to(const Traced& x, const Shape& shape) {
  const CallSite site(x.place);
  if (!broadcasts_to(shape, x.shape())) fail("sum_to: {} is not a broadcast of {}", x, shape);
  const auto is_stretched = [&](int axis) {
    const int from_end = axis - x.rank();
    return x.shape()[axis] != 1 && (-from_end > shape.rank() || shape[from_end] == 1);
  };
  Value total = x;
  for (int last = x.rank(); last > 0; --last) {
    int first = last;
    while (first > 0 && is_stretched(first - 1)) --first;
    if (first == last) continue;
    total = sum_axes(total, first, last);
    last = first + 1;
  }
  return total.is(x) || total.shape() != shape ? reshape(total, shape) : total;
}

Value full_like(const Traced& x, double number) {
  const CallSite site(x.place);
  return broadcast_to(x.graph().constant(number, x.dtype()), x.shape());
}

Value zeros_like(const Traced& x) { return full_like(x, 0); }

Value ones_like(const Traced& x) { return full_like(x, 1); }

}  // namespace weft
