#include <weft/ops/along_axis.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/index.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/variants.hpp>

namespace weft {
namespace {

/// Calls `visit(position among the indices, position in the slab that they pick from)`.
template <class Visit>
void for_each_pick(const std::int32_t* indices, const Slabs& picks, const Visit& visit) {
  if (picks.inner == 1) {
#pragma GCC unroll 4
    for (Index i = 0; i < picks.count; ++i) visit(i, indices[i]);
    return;
  }
  for (Index row = 0; row < picks.count * picks.inner; row += picks.inner) {
    for (Index j = 0; j < picks.inner; ++j) visit(row + j, indices[row + j] * picks.inner + j);
  }
}

/// The transpose of `take_along_axis`: the sums, in double, of the terms that share a place.
struct AddAlong final : AlongAxis<> {
  AddAlong(int position, Index size) : AlongAxis(kinds::add_along_axis, position), count(size) {}

  Type infer(const Inputs& inputs) const override {
    return {inputs[0].shape().with(axis, count), inputs[0].dtype()};
  }
  Kernel kernel(const Signature& signature) const override {
    return dispatch_float(signature.output.dtype, [&]<class T>(T) -> Kernel {
      return [picks = Slabs(signature.inputs[1].shape, axis),
              size = signature.output.shape.axes(axis).size()](Operands at) {
        auto* sums = reinterpret_cast<double*>(at.scratch);
        for (Index slab = 0; slab < picks.outer; ++slab) {
          const Index first = slab * picks.count * picks.inner;
          const T* terms = at.input<T>(0) + first;
          std::fill_n(sums, size, 0.0);
          for_each_pick(at.input<std::int32_t>(1) + first, picks,
                        [&](Index i, Index place) { sums[place] += terms[i]; });
          std::transform(sums, sums + size, at.output<T>() + slab * size,
                         [](double sum) { return static_cast<T>(sum); });
        }
      };
    });
  }
  Index scratch_bytes(const Signature& signature) const override {
    return signature.output.shape.axes(axis).size() * Index{sizeof(double)};
  }
  Value gradient(const Backward& at) const override {
    return unchecked_take_along(at.adjoint, at.inputs[1], axis);
  }
  std::optional<Attributes> attributes() const override {
    return Attributes{{"axis", axis}, {"count", count}};
  }
  std::shared_ptr<const Op> with_sizes(const Sizes& sizes,
                                       const Inputs& /*inputs*/) const override {
    return with_exact_attributes(*this, sizes);
  }
  double cost(const Signature& signature) const override { return 0.25 * signature.elements(); }

  Index count;
};

struct TakeAlong final : AlongAxis<> {
  explicit TakeAlong(int position) : AlongAxis(kinds::take_along_axis, position) {}

  Type infer(const Inputs& inputs) const override { return {inputs[1].shape(), inputs[0].dtype()}; }
  Kernel kernel(const Signature& signature) const override {
    return dispatch(signature.output.dtype, [&]<class T>(T) -> Kernel {
      return [picks = Slabs(signature.output.shape, axis),
              size = signature.inputs[0].shape.axes(axis).size()](Operands at) {
        for (Index slab = 0; slab < picks.outer; ++slab) {
          const Index first = slab * picks.count * picks.inner;
          const T* from = at.input<T>(0) + slab * size;
          T* to = at.output<T>() + first;
          for_each_pick(at.input<std::int32_t>(1) + first, picks,
                        [&](Index i, Index place) { to[i] = from[place]; });
        }
      };
    });
  }
  Value gradient(const Backward& at) const override {
    return apply_op(AddAlong(axis, at.inputs[0].shape()[axis]), {at.adjoint, at.inputs[1]});
  }
  double cost(const Signature& signature) const override {
    return 0.4 * static_cast<double>(signature.output.shape.size());
  }
};

}  // namespace

constinit const OpKind kinds::take_along_axis = kind_of<TakeAlong, int>("take_along_axis");
constinit const OpKind kinds::add_along_axis = kind_of<AddAlong, int, Index>("add_along_axis");

Value unchecked_take_along(const Value& x, const Value& indices, int axis) {
  return apply_op(TakeAlong(axis), {x, indices});
}

Value take_along_axis(const Traced& x, const Traced& indices, Axis axis) {
  const CallSite site(x.place);
  const int position = resolve_axis("take_along_axis", x, axis);
  if (indices.rank() != x.rank()) {
    fail("take_along_axis: {} needs as many axes as {}; add them with expand_dims", indices, x);
  }
  Shape shape = indices.shape();
  for (int other = 0; other < x.rank(); ++other) {
    const Index size = x.shape()[other];
    if (other == position || size == 1 || size == shape[other]) continue;
    if (shape[other] != 1) {
      fail("take_along_axis: {} and {} differ along axis {}; make those sizes equal, or one 1", x,
           indices, other);
    }
    shape = shape.with(other, size);
  }
  const Index count = x.shape()[position];
  const Value checked = checked_indices("take_along_axis", indices, count);
  // Whole rows are a lookup, whose gradient is sparse.
  if (position == 0 && indices.shape().axes(1).elements() == 1)
    return unchecked_gather(x, reshape(checked, {shape[0]}));
  return unchecked_take_along(broadcast_to(x, shape.with(position, count)),
                              broadcast_to(checked, shape), position);
}

}  // namespace weft
