#include <weft/graph/kernels/ranking.hpp>
#include <weft/ops/along_axis.hpp>
#include <weft/ops/sort.hpp>
#include <weft/ops/variants.hpp>

namespace weft {
namespace {

/// The positions of the first `kept` elements in sorted order.
struct Ranking final : AlongAxis<> {
  Ranking(int position, Index count, bool from_largest)
      : AlongAxis(kinds::argsort, position), kept(count), descending(from_largest) {}

  [[nodiscard]] RankingLayout layout(const Signature& signature) const {
    const Slabs slabs(signature.inputs[0].shape, axis);
    return {slabs.count, signature.output.shape[axis], slabs.inner, descending};
  }

  Type infer(const Inputs& inputs) const override {
    const Shape& shape = inputs[0].shape();
    if (kept < 0 || (kept > shape[axis] && !is_symbolic(kept)))
      fail("cannot take {} elements along axis {} of {}", kept, axis, inputs[0]);
    return {shape.with(axis, kept), DType::i32};
  }
  std::shared_ptr<const Op> with_sizes(const Sizes& sizes, const Inputs& inputs) const override {
    const auto exact = std::make_shared<Ranking>(axis, sizes.of(kept), descending);
    static_cast<void>(exact->infer(inputs));
    return is_symbolic(kept) ? exact : nullptr;
  }
  std::string name() const override { return descending ? "top_k" : "argsort"; }
  Kernel kernel(const Signature& signature) const override {
    const RankingLayout line = layout(signature);
    if (line.count > std::numeric_limits<std::int32_t>::max())
      fail("{}: i32 cannot count to {}", name(), line.count);
    const DType dtype = signature.inputs[0].dtype;
    return [line, slabs = Slabs(signature.output.shape, axis).outer, bytes = element_bytes(dtype),
            rank = ranking_function(dtype)](Operands at) {
      for (Index slab = 0; slab < slabs; ++slab) {
        for (Index j = 0; j < line.step; ++j) {
          rank(line, at.input<std::byte>(0) + (slab * line.count * line.step + j) * bytes,
               at.output<std::int32_t>() + slab * line.kept * line.step + j, at.scratch);
        }
      }
    };
  }
  Index scratch_bytes(const Signature& signature) const override {
    return layout(signature).scratch_bytes(signature.inputs[0].dtype);
  }
  std::optional<Attributes> attributes() const override {
    return Attributes{{"axis", axis}, {"kept", kept}, {"descending", descending}};
  }
  double cost(const Signature& signature) const override {
    return signature.elements() + 3 * static_cast<double>(signature.output.shape.size());
  }

  Index kept;
  bool descending;
};

}  // namespace

constinit const OpKind kinds::argsort = kind_of<Ranking, int, Index, bool>("argsort");

Value argsort(const Traced& x, Axis axis) {
  const CallSite site(x.place);
  const int position = resolve_axis("argsort", x, axis);
  return apply_op(Ranking(position, x.shape()[position], false), {x});
}

Value sort(const Traced& x, Axis axis) {
  const CallSite site(x.place);
  const int position = resolve_axis("sort", x, axis);
  return unchecked_take_along(x, argsort(x, position), position);
}

TopK top_k(const Traced& x, Index k, Axis axis) {
  const CallSite site(x.place);
  const int position = resolve_axis("top_k", x, axis);
  const Value indices = apply_op(Ranking(position, k, true), {x});
  return {unchecked_take_along(x, indices, position), indices};
}

}  // namespace weft
