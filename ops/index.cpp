// Indices as numbers: their checks, their positions and their one-hot form.

#include <weft/graph/kernels/scatter.hpp>
#include <weft/ops/index.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>
#include <numeric>

namespace weft {
namespace {

/// It is an op of its own, so that those behind it cannot throw and may run after variables have
/// begun to change.
struct CheckIndices final : BuiltinOp {
  CheckIndices(std::string op, std::string source, Index limit)
      : BuiltinOp(kinds::check_indices),
        user(std::move(op)),
        label(std::move(source)),
        count(limit) {}

  std::string name() const override { return user + ".indices"; }
  Type infer(const Inputs& inputs) const override { return inputs[0].type(); }
  Kernel kernel(const Signature& signature) const override {
    return [this, size = signature.output.shape.size(), check = index_check()](Operands at) {
      const std::span indices(at.input<std::int32_t>(0), size);
      const auto last = static_cast<std::int32_t>(
          std::min<Index>(count - 1, std::numeric_limits<std::int32_t>::max()));
      if (check(indices.data(), size, last, at.output<std::int32_t>())) return;
      const auto outside =
          std::ranges::find_if(indices, [&](Index index) { return index < 0 || index > last; });
      fail("{}: index {} in {} is outside the range 0 to {}", user, *outside, label, count - 1);
    };
  }
  std::optional<Attributes> attributes() const override {
    return Attributes{{"user", user}, {"label", label}, {"count", count}};
  }
  Value vmap(const Mapping& at) const override { return with_leading_rows(at); }
  Traits traits() const override { return {.elementwise = true}; }
  Value over_ranks(const OnRanks& at) const override {
    if (counts_rows(count))
      fail("{}: {} picks among the rows, so it cannot be distributed", user, label);
    return at.local;
  }
  /// Indices that cannot be out of range need no check. That is decided no sooner, because until
  /// now `substitute` could have put others in their place.
  Value simplify(const Site& site) const override {
    const Value& indices = site.inputs[0];
    const auto* earlier = indices.op_as<CheckIndices>();
    const std::optional<Index> bound =
        earlier != nullptr ? earlier->count : positions_among(indices);
    return bound && *bound <= count ? indices : Value();
  }
  std::shared_ptr<const Op> with_sizes(const Sizes& sizes,
                                       const Inputs& /*inputs*/) const override {
    return with_exact_attributes(*this, sizes);
  }

  std::string user;
  std::string label;
  Index count;
};

struct OneHot final : BuiltinOp {
  OneHot(Index classes, DType result) : BuiltinOp(kinds::one_hot), count(classes), dtype(result) {}

  std::optional<Attributes> attributes() const override {
    return Attributes{{"count", count}, {"dtype", dtype}};
  }
  std::shared_ptr<const Op> with_sizes(const Sizes& sizes,
                                       const Inputs& /*inputs*/) const override {
    return with_exact_attributes(*this, sizes);
  }
  Type infer(const Inputs& inputs) const override {
    return {join(inputs[0].shape(), {count}), dtype};
  }
  Kernel kernel(const Signature& signature) const override {
    const Index rows = signature.inputs[0].shape.size();
    const Index width = signature.output.shape[-1];
    return dispatch(signature.output.dtype, [&]<class T>(T) -> Kernel {
      return [=](Operands at) {
        T* to = at.output<T>();
        std::fill_n(to, rows * width, T{0});
        for (Index i = 0; i < rows; ++i) to[i * width + at.input<std::int32_t>(0)[i]] = 1;
      };
    });
  }
  Value vmap(const Mapping& at) const override { return with_leading_rows(at); }
  Split split(const Signature& signature) const override {
    return signature.inputs[0].shape.rank() > 0 ? Split::rows({0}) : Split{};
  }

  Index count;
  DType dtype;
};

struct Positions final : BuiltinOp {
  explicit Positions(Index size) : BuiltinOp(kinds::positions), count(size) {}

  std::optional<Attributes> attributes() const override { return Attributes{{"count", count}}; }
  std::shared_ptr<const Op> with_sizes(const Sizes& sizes,
                                       const Inputs& /*inputs*/) const override {
    return with_exact_attributes(*this, sizes);
  }
  Type infer(const Inputs& /*inputs*/) const override { return {{count}, DType::i32}; }
  Kernel kernel(const Signature& signature) const override {
    const Index size = signature.output.shape[0];
    if (size > std::numeric_limits<std::int32_t>::max()) fail("i32 cannot count to {}", size);
    return [size](Operands at) {
      std::iota(at.output<std::int32_t>(), at.output<std::int32_t>() + size, 0);
    };
  }
  Value over_ranks(const OnRanks& at) const override {
    if (counts_rows(count)) fail("{} numbers the rows, so it cannot be distributed", at.local);
    return at.local;
  }

  Index count;
};

}  // namespace

constinit const OpKind kinds::check_indices =
    kind_of<CheckIndices, std::string, std::string, Index>("check_indices");
constinit const OpKind kinds::one_hot = kind_of<OneHot, Index, DType>("one_hot");
constinit const OpKind kinds::positions = kind_of<Positions, Index>("positions");

Value positions(Graph graph, Index count) {
  constexpr Index most_in_a_constant = 4096;
  if (count > most_in_a_constant) return graph.apply(std::make_shared<Positions>(count), {});
  Tensor numbers = Tensor::uninitialized({{count}, DType::i32});
  std::iota(numbers.elements<std::int32_t>().begin(), numbers.elements<std::int32_t>().end(), 0);
  return graph.constant(numbers);
}

Value checked_indices(std::string user, const Value& indices, Index count) {
  if (indices.dtype() != DType::i32) {
    fail("{}: the indices {} hold {}; cast them to i32", user, indices, indices.dtype());
  }
  return apply_op(CheckIndices(std::move(user), indices.label(), count), {indices});
}

Value identity_matrix(Graph graph, Index size, DType dtype, std::source_location place) {
  const CallSite site(place);
  return apply_op(OneHot(size, dtype), {positions(std::move(graph), size)});
}

Value one_hot(const Traced& indices, Index count) {
  const CallSite site(indices.place);
  return one_hot(indices, count, indices.graph().dtype());
}

Value one_hot(const Traced& indices, Index count, DType dtype) {
  const CallSite site(indices.place);
  return apply_op(OneHot(count, dtype), {checked_indices("one_hot", indices, count)});
}

}  // namespace weft
