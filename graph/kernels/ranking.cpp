// Elements become integers of the same order. A few of those are ranked by counting, and many by
// Highway's quicksort, each packed with its position so that no two are equal.

#include <weft/graph/kernels/ranking.hpp>

#include <hwy/contrib/sort/vqsort.h>

#include <bit>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weft/graph/kernels/ranking.cpp"
#include <hwy/foreach_target.h>
// Read once for each target, so after foreach_target.h.
#include <weft/graph/kernels/simd.hpp>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

/// Counting takes a time in the square of the count. Up to here, that is less than a quicksort's.
constexpr Index most_counted = 128;

template <class T>
using KeyOf = hwy::MakeSigned<T>;

/// Both zeros get one key, and so do all NaNs.
template <class T>
HWY_INLINE KeyOf<T> key_of(T x) {
  if constexpr (std::integral<T>) {
    return x;
  } else {
    using Key = KeyOf<T>;
    const auto bits = std::bit_cast<Key>(x);
    const Key size = bits & std::numeric_limits<Key>::max();
    const Key infinite = std::bit_cast<Key>(std::numeric_limits<T>::infinity());
    return size > infinite ? infinite + 1 : bits < 0 ? -size : size;
  }
}

/// Highway's needs vectors of several lanes.
template <class Packed>
void quicksort(Packed* keys, Index count) {
  if constexpr (lanes<double> == 1) {
    std::sort(keys, keys + count);
  } else {
    thread_local const hwy::Sorter sorter;
    sorter(keys, count, hwy::SortAscending());
  }
}

/// Some keys and their positions.
template <class Key>
struct Keys {
  Key* keys;
  std::int32_t* positions;
  Index count;

  void sort_by_counting(std::int32_t* order) const {
    std::array<Key, most_counted> smaller;
    for (Index j = 0; j < count; j += lanes<Key>) {
      const Vector<Key> own = Part<Key>(count - j).load(keys + j);
      Vector<Key> counted = splat(Key{0});
      for (Index i = 0; i < count; ++i)
        counted = hn::IfThenElse(splat(keys[i]) < own, counted + splat(Key{1}), counted);
      store(counted, smaller.data() + j);
    }
    std::array<std::uint8_t, most_counted> ties{};
    for (std::int32_t i = 0; i < count; ++i) order[smaller[i] + ties[smaller[i]]++] = i;
  }

  /// Writes the i of each key, in their order. `room` has twice the bytes of the keys.
  void sort(std::int32_t* order, std::byte* room) const {
    if (count <= most_counted) return sort_by_counting(order);
    if constexpr (sizeof(Key) == 4) {
      auto* packed = reinterpret_cast<std::int64_t*>(room);
      for (Index i = 0; i < count; ++i) packed[i] = keys[i] * (Index{1} << 32) + i;
      quicksort(packed, count);
      for (Index i = 0; i < count; ++i) order[i] = static_cast<std::int32_t>(packed[i]);
    } else {
      auto* packed = reinterpret_cast<hwy::uint128_t*>(room);
      for (Index i = 0; i < count; ++i)
        packed[i] = {static_cast<std::uint64_t>(i),
                     static_cast<std::uint64_t>(keys[i]) ^ std::uint64_t{1} << 63U};
      quicksort(packed, count);
      for (Index i = 0; i < count; ++i) order[i] = static_cast<std::int32_t>(packed[i].lo);
    }
  }

  /// Drops most keys that are not among the `kept` least. If the keys are dealt into at least as
  /// many piles, the least of each bound those.
  void narrow(Index kept, Index piles, Key* least, std::int32_t* order, std::byte* room) {
    for (Index j = 0; j < piles; j += lanes<Key>) {
      Vector<Key> own = load(keys + j);
      for (Index i = j + piles; i + lanes<Key> <= count; i += piles)
        own = hn::Min(own, load(keys + i));
      store(own, least + j);
    }
    Keys{least, nullptr, piles}.sort(order, room);
    const Key bound = least[order[kept - 1]];
    Index left = 0;
    for (Index first = 0; first < count; first += lanes<Key>) {
      const Part<Key> part(count - first);
      std::uint64_t bits = 0;
      hn::StoreMaskBits(Tag<Key>(), hn::Not(splat(bound) < part.load(keys + first)),
                        reinterpret_cast<std::uint8_t*>(&bits));
      for (Index i = 0; bits != 0 && (i = first + std::countr_zero(bits)) < count;
           bits &= bits - 1) {
        keys[left] = keys[i];
        positions[left++] = static_cast<std::int32_t>(i);
      }
    }
    count = left;
  }
};

template <class T>
void rank_line(const RankingLayout& layout, const void* elements, std::int32_t* places,
               std::byte* scratch) {
  using Key = KeyOf<T>;
  const auto [count, kept, step, descending] = layout;
  const Index room = round_up(count, alignment);
  auto* order = reinterpret_cast<std::int32_t*>(scratch + 4 * room * sizeof(Key));
  Keys<Key> all{reinterpret_cast<Key*>(scratch) + 2 * room, order + room, count};
  const T* from = static_cast<const T*>(elements);
  const Key flips = descending ? -1 : 0;
  for (Index i = 0; i < count; ++i) all.keys[i] = key_of(from[i * step]) ^ flips;

  const Index piles = round_up(2 * kept, 16);
  const bool narrows = 3 * piles <= count;
  if (narrows) all.narrow(kept, piles, all.keys + room, order, scratch);
  all.sort(order, scratch);
  for (Index i = 0; i < kept; ++i) places[i * step] = narrows ? all.positions[order[i]] : order[i];
}

RankingFunction choose_ranking(DType dtype) {
  return dispatch(dtype, []<class T>(T) { return &rank_line<T>; });
}

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

HWY_EXPORT(choose_ranking);

RankingFunction ranking_function(DType dtype) {
  return HWY_DYNAMIC_DISPATCH(choose_ranking)(dtype);
}

/// Packed keys, keys, the least of each pile, an order and positions.
Index RankingLayout::scratch_bytes(DType dtype) const {
  return round_up(count, alignment) * (4 * element_bytes(dtype) + 8);
}

}  // namespace weft
#endif
