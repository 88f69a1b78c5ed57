// Vectors of the current Highway target. This header is read once for each target.
#if defined(WEFT_KERNELS_SIMD) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_KERNELS_SIMD
#undef WEFT_KERNELS_SIMD
#else
#define WEFT_KERNELS_SIMD
#endif

#include <weft/graph/kernels/order.hpp>
#include <weft/graph/memory.hpp>

#include <hwy/highway.h>

#include <algorithm>
#include <array>

// Arrays of vectors stay in registers only if the loops over them are unrolled.
#define WEFT_UNROLL _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class V>
using Lane = hn::TFromV<V>;
template <class T>
inline constexpr Index lanes = hn::MaxLanes(Tag<T>());
/// The partial sums of a row, and the vectors that it takes to hold them.
template <class T>
inline constexpr Index ways = ways_of(dtype_of<T>);
template <class T>
inline constexpr Index vectors_of_ways = ways<T> / lanes<T>;

template <class T>
HWY_INLINE Vector<T> splat(T value) {
  return hn::Set(Tag<T>(), value);
}
/// A number in every lane of a V.
template <class V>
HWY_INLINE V all(double value) {
  return splat(static_cast<Lane<V>>(value));
}
template <class T>
HWY_INLINE Vector<T> load(const T* from) {
  return hn::LoadU(Tag<T>(), from);
}
template <class T>
HWY_INLINE void store(Vector<T> vector, T* to) {
  hn::StoreU(vector, Tag<T>(), to);
}

/// Adds the upper half of the lanes to the lower, until one is left.
template <class D>
HWY_INLINE hn::TFromD<D> sum_of_lanes(D /*tag*/, hn::Vec<D> vector) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (hn::MaxLanes(D()) > 1) {
    const hn::Half<D> half;
    return sum_of_lanes(half, hn::LowerHalf(half, vector) + hn::UpperHalf(half, vector));
  }
#endif
  return hn::GetLane(vector);
}

/// The first lanes of a vector, for the end of a row. It touches no memory past them.
template <class T>
class Part {
 public:
  HWY_INLINE explicit Part(Index count)
      : mask_(hn::FirstN(Tag<T>(), static_cast<std::size_t>(std::min(count, lanes<T>)))),
        count_(std::min(count, lanes<T>)) {}

  /// The other lanes are zero.
  [[nodiscard]] HWY_INLINE Vector<T> load(const T* from) const {
    if constexpr (has_masks) return hn::MaskedLoad(mask_, Tag<T>(), from);
    std::array<T, lanes<T>> buffer{};
    std::copy_n(from, count_, buffer.data());
    return hn::LoadU(Tag<T>(), buffer.data());
  }

  HWY_INLINE void store(Vector<T> vector, T* to) const {
    if (count_ == lanes<T>) {
      hn::StoreU(vector, Tag<T>(), to);
    } else if constexpr (has_masks) {
      hn::BlendedStore(vector, mask_, Tag<T>(), to);
    } else {
      std::array<T, lanes<T>> buffer{};
      hn::StoreU(vector, Tag<T>(), buffer.data());
      std::copy_n(buffer.data(), count_, to);
    }
  }

  /// `inside` in these lanes and `outside` in the others.
  [[nodiscard]] HWY_INLINE Vector<T> select(Vector<T> inside, Vector<T> outside) const {
    return hn::IfThenElse(mask_, inside, outside);
  }

 private:
  // On other targets Highway's masked forms read the whole vector.
  static constexpr bool has_masks = HWY_ARCH_X86 != 0 && HWY_TARGET <= HWY_AVX2;

  hn::Mask<Tag<T>> mask_;
  Index count_;
};

/// The even lanes of `low`, then those of `high`.
template <class V>
HWY_INLINE V even_lanes(V low, [[maybe_unused]] V high) {
#if HWY_TARGET == HWY_SCALAR
  return low;
#else
  return hn::ConcatEven(Tag<Lane<V>>(), high, low);
#endif
}

/// The odd lanes of `low`, then those of `high`.
template <class V>
HWY_INLINE V odd_lanes([[maybe_unused]] V low, V high) {
#if HWY_TARGET == HWY_SCALAR
  return high;
#else
  return hn::ConcatOdd(Tag<Lane<V>>(), high, low);
#endif
}

/// An array of vectors, at first undefined. The constructor of a std::array is compiled without
/// this target's instructions, so on Arm it cannot take in that of a vector.
template <class T, Index count>
class Vectors {
 public:
  HWY_INLINE Vectors() {}

  HWY_INLINE Vector<T>& operator[](Index i) { return vectors_[i]; }
  HWY_INLINE const Vector<T>& operator[](Index i) const { return vectors_[i]; }
  [[nodiscard]] HWY_INLINE const Vector<T>* data() const { return vectors_; }

 private:
  Vector<T> vectors_[count];
};

/// As many vectors as each has lanes.
template <class T>
using Square = Vectors<T, lanes<T>>;

/// Each round of dealing out even and odd lanes moves one bit of the column number to the row's.
template <class T, Index round = 1>
HWY_INLINE Square<T> transposed(const Square<T>& rows) {
  if constexpr (round == lanes<T>) {
    return rows;
  } else {
    Square<T> dealt;
    WEFT_UNROLL for (Index i = 0; i < lanes<T> / 2; ++i) {
      dealt[i] = even_lanes(rows[2 * i], rows[2 * i + 1]);
      dealt[i + lanes<T> / 2] = odd_lanes(rows[2 * i], rows[2 * i + 1]);
    }
    return transposed<T, 2 * round>(dealt);
  }
}

/// The partial sums of a row, in the order of order.hpp.
template <class T>
class Ways {
 public:
  HWY_INLINE Ways() {
    WEFT_UNROLL for (Index i = 0; i < vectors_of_ways<T>; ++i) sums_[i] = splat(T{0});
  }

  HWY_INLINE Vector<T>& operator[](Index i) { return sums_[i]; }

  /// Halves them until they fill one vector.
  HWY_INLINE Vector<T> in_one_vector() {
    WEFT_UNROLL for (Index half = vectors_of_ways<T> / 2; half > 0; half /= 2) {
      WEFT_UNROLL for (Index i = 0; i < half; ++i) sums_[i] = sums_[i] + sums_[i + half];
    }
    return sums_[0];
  }

 private:
  Vectors<T, vectors_of_ways<T>> sums_;
};

/// Halves the partial sums in two vectors, whose runs of `run` lanes then come from each in turn.
/// Short runs use the shuffles within 128 bits, which cost much less than those across a vector.
template <class T, Index run>
HWY_INLINE Vector<T> merge_sums(Vector<T> a, [[maybe_unused]] Vector<T> b) {
#if HWY_TARGET == HWY_SCALAR
  return a;
#else
  const Tag<T> tag;
  if constexpr (run * sizeof(T) < 16) {
    const Tag<std::conditional_t<run * sizeof(T) == 8, double, float>> runs;
    return hn::BitCast(tag, hn::InterleaveLower(runs, hn::BitCast(runs, a), hn::BitCast(runs, b))) +
           hn::BitCast(tag, hn::InterleaveUpper(runs, hn::BitCast(runs, a), hn::BitCast(runs, b)));
  } else if constexpr (2 * run == lanes<T>) {
    return hn::ConcatLowerLower(tag, b, a) + hn::ConcatUpperUpper(tag, b, a);
  } else {
    const hn::RebindToUnsigned<Tag<T>> numbers;
    const auto lane = hn::Iota(numbers, 0);
    const auto odd_run = hn::RebindMask(tag, hn::TestBit(lane, hn::Set(numbers, run)));
    const auto partner = hn::IndicesFromVec(tag, hn::Xor(lane, hn::Set(numbers, run)));
    return hn::IfThenElse(odd_run, b, a) +
           hn::TableLookupLanes(hn::IfThenElse(odd_run, a, b), partner);
  }
#endif
}

/// The lanes in 128 bits.
template <class T>
inline constexpr Index block_lanes = std::min<Index>(lanes<T>, 16 / sizeof(T));

/// Block i of the result holds the partial sums of `rows[i * block_lanes]`.
template <class T, Index run = block_lanes<T>>
HWY_INLINE Vector<T> block_sums(const Vector<T>* rows) {
  if constexpr (run == lanes<T>) {
    return *rows;
  } else {
    return merge_sums<T, run>(block_sums<T, 2 * run>(rows), block_sums<T, 2 * run>(rows + run));
  }
}

/// Lane i of the result is `sum_of_lanes(rows[i])`.
template <class T, Index count = block_lanes<T>>
HWY_INLINE Vector<T> row_sums(const Vector<T>* rows) {
  if constexpr (count == 1) {
    return block_sums<T>(rows);
  } else {
    return merge_sums<T, count / 2>(row_sums<T, count / 2>(rows),
                                    row_sums<T, count / 2>(rows + count / 2));
  }
}

}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
