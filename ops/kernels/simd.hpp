// Vectors of the current Highway target. This header is read once for each target.
#if defined(WEFT_KERNELS_SIMD) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_KERNELS_SIMD
#undef WEFT_KERNELS_SIMD
#else
#define WEFT_KERNELS_SIMD
#endif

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
template <class V>
HWY_INLINE V sum_of_lanes(V vector) {
  return hn::SumOfLanes(Tag<Lane<V>>(), vector);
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

/// Lane i of the result is the sum of the lanes of `rows[i]`.
template <class T, Index count = lanes<T>>
HWY_INLINE Vector<T> row_sums(const Vector<T>* rows) {
  if constexpr (count == 1) {
    return *rows;
  } else {
    return merge_sums<T, count / 2>(row_sums<T, count / 2>(rows),
                                    row_sums<T, count / 2>(rows + count / 2));
  }
}

}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
