// An element and its position are packed into one integer, whose order is the one wanted. No two
// keys are then equal, so any sort is stable.

#include <weft/ops/along_axis.hpp>
#include <weft/ops/sort.hpp>
#include <weft/ops/variants.hpp>

#include <hwy/contrib/sort/vqsort.h>

#include <bit>

namespace weft {
namespace {

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
template <class T>
using SortKey = std::conditional_t<sizeof(T) == 8, hwy::uint128_t, std::uint64_t>;

/// Bits that compare as the numbers do. Both zeros are equal, and so are all NaNs.
template <class T>
BitsOf<T> ordered_bits(T x) {
  constexpr BitsOf<T> sign = BitsOf<T>{1} << (8 * sizeof(T) - 1);
  const auto bits = std::bit_cast<BitsOf<T>>(x + 0);
  if constexpr (std::integral<T>) return bits ^ sign;
  const BitsOf<T> all_if_negative = 0 - (bits >> (8 * sizeof(T) - 1));
  return std::isnan(x) ? ~BitsOf<T>{0} : bits ^ (all_if_negative | sign);
}

std::uint64_t sort_key(std::uint32_t bits, Index position) {
  return std::uint64_t{bits} << 32U | static_cast<std::uint64_t>(position);
}
hwy::uint128_t sort_key(std::uint64_t bits, Index position) {
  return {static_cast<std::uint64_t>(position), bits};
}
std::int32_t position_in(std::uint64_t key) { return static_cast<std::int32_t>(key); }
std::int32_t position_in(hwy::uint128_t key) { return position_in(key.lo); }

template <class Key>
void sort_keys(Key* keys, Index count) {
  if (count > 8) {
    thread_local const hwy::Sorter sorter;
    return sorter(keys, count, hwy::SortAscending());
  }
  // No branch depends on so few keys.
  for (Index i = 1; i < count; ++i) {
    for (Index j = i; j > 0; --j) {
      const Key a = keys[j - 1];
      const Key b = keys[j];
      keys[j - 1] = a < b ? a : b;
      keys[j] = a < b ? b : a;
    }
  }
}

/// The positions of the first `kept` elements in sorted order.
struct Ranking final : AlongAxis<> {
  Ranking(int position, Index count, bool from_largest)
      : AlongAxis(kinds::argsort, position), kept(count), descending(from_largest) {}

  /// Keys that could be among the first collect in this much room. When it is full they are sorted,
  /// and the last that is kept bounds those to come.
  [[nodiscard]] static Index room_for(Index wanted) { return std::max<Index>(2 * wanted, 64); }

  template <class T>
  void rank(const T* line, const Slabs& slabs, Index wanted, SortKey<T>* keys) const {
    const BitsOf<T> flips = descending ? ~BitsOf<T>{0} : 0;
    const auto bits_at = [&](Index i) { return ordered_bits(line[i * slabs.inner]) ^ flips; };
    const Index room = room_for(wanted);
    Index i = 0;
    for (; i < std::min(room, slabs.count); ++i) keys[i] = sort_key(bits_at(i), i);
    sort_keys(keys, i);
    while (i < slabs.count) {
      const BitsOf<T> bound = bits_at(position_in(keys[wanted - 1]));
      Index filled = wanted;
      for (; i < slabs.count && filled < room; ++i) {
        const BitsOf<T> bits = bits_at(i);
        keys[filled] = sort_key(bits, i);
        filled += bits < bound ? 1 : 0;
      }
      sort_keys(keys, filled);
    }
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
    const Slabs slabs(signature.inputs[0].shape, axis);
    if (slabs.count > std::numeric_limits<std::int32_t>::max())
      fail("{}: i32 cannot count to {}", name(), slabs.count);
    return dispatch(signature.inputs[0].dtype, [&]<class T>(T) -> Kernel {
      return [this, slabs, wanted = signature.output.shape[axis]](Operands at) {
        auto* keys = reinterpret_cast<SortKey<T>*>(at.scratch);
        for (Index slab = 0; slab < slabs.outer; ++slab) {
          for (Index j = 0; j < slabs.inner; ++j) {
            rank(at.input<T>(0) + slab * slabs.count * slabs.inner + j, slabs, wanted, keys);
            std::int32_t* to = at.output<std::int32_t>() + slab * wanted * slabs.inner + j;
            for (Index i = 0; i < wanted; ++i) to[i * slabs.inner] = position_in(keys[i]);
          }
        }
      };
    });
  }
  Index scratch_bytes(const Signature& signature) const override {
    const Type& x = signature.inputs[0];
    return std::min(x.shape[axis], room_for(signature.output.shape[axis])) * 2 *
           element_bytes(x.dtype);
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
