#include <weft/graph/kernels/reduce.hpp>

#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weft/graph/kernels/reduce.cpp"
#include <hwy/foreach_target.h>
// Read once for each target, so after foreach_target.h.
#include <weft/graph/kernels/simd.hpp>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// The sum of one block of a row.
template <class T>
HWY_INLINE T sum_block(const T* from, Index count) {
  Ways<T> sums;
  Index i = 0;
  for (; i + ways<T> <= count; i += ways<T>) {
    WEFT_UNROLL for (Index j = 0; j < vectors_of_ways<T>; ++j) {
      sums[j] = sums[j] + load(from + i + j * lanes<T>);
    }
  }
  WEFT_UNROLL for (Index j = 0; j < vectors_of_ways<T>; ++j, i += lanes<T>) {
    if (i < count) sums[j] = sums[j] + Part<T>(count - i).load(from + i);
  }
  return sum_of_lanes(Tag<T>(), sums.in_one_vector());
}

template <class T>
void sum_along(const ReduceLayout& layout, const void* input, void* output) {
  constexpr Index block = longest_chain * ways<T>;
  for (Index row = 0; row < layout.outer; ++row) {
    const T* from = static_cast<const T*>(input) + row * layout.count;
    double total = 0;
    for (Index i = 0; i < layout.count; i += block)
      total += sum_block(from + i, std::min(block, layout.count - i));
    static_cast<T*>(output)[row] = static_cast<T>(total) + 0;
  }
}

/// The sum of `count` vectors that lie `step` apart.
template <class T>
HWY_INLINE Vector<T> sum_chain(const T* from, Index count, Index step, const Part<T>& part) {
  Vector<T> sum = splat(T{0});
  for (Index i = 0; i < count; ++i) sum = sum + part.load(from + i * step);
  return sum;
}

/// Sums narrow rows. `ways` of them in a row are whole vectors, so no lane is idle.
template <class T>
void sum_interleaved(const ReduceLayout& layout, const void* input, void* output) {
  const Index width = ways<T> * layout.step;
  const Index size = layout.count * layout.step;
  std::array<double, most_narrow_columns> totals{};
  std::array<T, ways<T> * most_narrow_columns> sums;
  for (Index start = 0; start < size; start += longest_chain * width) {
    const T* from = static_cast<const T*>(input) + start;
    const Index whole = std::min(longest_chain, (size - start) / width);
    const Index rest = whole < longest_chain ? (size - start) % width : 0;
    for (Index j = 0; j < width; j += lanes<T>) {
      Vector<T> sum = sum_chain(from + j, whole, width, Part<T>(lanes<T>));
      if (j < rest) sum = sum + Part<T>(rest - j).load(from + whole * width + j);
      store(sum, sums.data() + j);
    }
    for (Index half = width / 2; half >= layout.step; half /= 2) {
      for (Index j = 0; j < half; ++j) sums[j] += sums[j + half];
    }
    for (Index j = 0; j < layout.step; ++j) totals[j] += sums[j];
  }
  for (Index j = 0; j < layout.step; ++j)
    static_cast<T*>(output)[j] = static_cast<T>(totals[j]) + 0;
}

/// For numbers that are not NaN.
template <Reduction extreme, class V>
HWY_INLINE V better(V a, V b) {
  return extreme == Reduction::max ? hn::Max(a, b) : hn::Min(a, b);
}

template <Reduction reduction, class V>
HWY_INLINE V combine(V a, V b) {
  if constexpr (reduction == Reduction::sum) return a + b;
  if constexpr (reduction == Reduction::prod) return a * b;
  return hn::IfThenElse(hn::Or(hn::IsNaN(a), hn::IsNaN(b)), a + b, better<reduction>(a, b));
}

template <Reduction reduction, class V>
HWY_INLINE V neutral() {
  if constexpr (reduction == Reduction::sum) return all<V>(0);
  if constexpr (reduction == Reduction::prod) return all<V>(1);
  return all<V>(reduction == Reduction::max ? -infinity : infinity);
}

/// The vectors of columns that go down the rows side by side.
constexpr Index most_chains = 4;

/// Reduces `count` rows of some columns, with a chain for each.
template <class T, Reduction reduction, Index vectors>
HWY_INLINE void reduce_columns(const T* from, Index count, Index step, Index columns, T* to) {
  constexpr Index whole = (vectors - 1) * lanes<T>;
  const Part<T> rest(columns - whole);
  Vectors<T, vectors> results;
  WEFT_UNROLL for (Index j = 0; j < vectors; ++j) results[j] = neutral<reduction, Vector<T>>();
  for (Index i = 0; i < count; ++i, from += step) {
    WEFT_UNROLL for (Index j = 0; j < vectors; ++j) results[j] = combine<reduction>(
        results[j], j + 1 < vectors ? load(from + j * lanes<T>) : rest.load(from + whole));
  }
  WEFT_UNROLL for (Index j = 0; j < vectors; ++j) {
    // Which of 0 and -0 is the extreme would depend on the processor.
    if (reduction == Reduction::max || reduction == Reduction::min) results[j] += splat(T{0});
    j + 1 < vectors ? store(results[j], to + j * lanes<T>) : rest.store(results[j], to + whole);
  }
}

/// The same for any count. A long sum goes in blocks.
template <class T, Reduction reduction, Index vectors = most_chains>
HWY_INLINE void reduce_strip(const T* from, Index count, Index step, Index columns, T* to) {
  if constexpr (vectors > 1) {
    if (columns <= (vectors - 1) * lanes<T>)
      return reduce_strip<T, reduction, vectors - 1>(from, count, step, columns, to);
  }
  if (reduction != Reduction::sum || count <= longest_chain)
    return reduce_columns<T, reduction, vectors>(from, count, step, columns, to);
  std::array<double, vectors * lanes<T>> totals{};
  std::array<T, vectors * lanes<T>> sums{};
  for (Index i = 0; i < count; i += longest_chain) {
    reduce_columns<T, reduction, vectors>(from + i * step, std::min(longest_chain, count - i), step,
                                          columns, sums.data());
    for (std::size_t j = 0; j < totals.size(); ++j) totals[j] += sums[j];
  }
  for (Index j = 0; j < columns; ++j) to[j] = static_cast<T>(totals[j]);
}

/// Reduces a middle axis.
template <class T, Reduction reduction>
void reduce_down(const ReduceLayout& shared, const void* input, void* output) {
  // A local copy, since the compiler must assume that a vector store changes anything else.
  const ReduceLayout layout = shared;
  constexpr Index width = most_chains * lanes<T>;
  for (Index slab = 0; slab < layout.outer; ++slab) {
    const T* from = static_cast<const T*>(input) + slab * layout.count * layout.step;
    T* to = static_cast<T*>(output) + slab * layout.inner;
    for (Index j = 0; j < layout.inner; j += width)
      reduce_strip<T, reduction>(from + j, layout.count, layout.step,
                                 std::min(width, layout.inner - j), to + j);
  }
}

template <class T>
void multiply_along(const ReduceLayout& layout, const void* input, void* output) {
  for (Index row = 0; row < layout.outer; ++row) {
    const T* from = static_cast<const T*>(input) + row * layout.count;
    static_cast<T*>(output)[row] =
        std::accumulate(from, from + layout.count, T{1}, std::multiplies<>());
  }
}

template <Reduction extreme, class V>
HWY_INLINE V best_of_lanes(V x) {
  return extreme == Reduction::max ? hn::MaxOfLanes(Tag<Lane<V>>(), x)
                                   : hn::MinOfLanes(Tag<Lane<V>>(), x);
}

/// Shows `visit` a row vector by vector, padded with the neutral element, and says whether it has a
/// NaN.
template <class T, Reduction extreme, class Visit>
HWY_INLINE bool scan_row(const T* from, Index count, const Visit& visit) {
  const Index end = count - count % lanes<T>;
  auto has_nan = hn::FirstN(Tag<T>(), 0);
  for (Index i = 0; i < end; i += lanes<T>) {
    has_nan = hn::Or(has_nan, hn::IsNaN(load(from + i)));
    visit(load(from + i));
  }
  if (end < count) {
    const Part<T> rest(count - end);
    const Vector<T> x = rest.select(rest.load(from + end), neutral<extreme, Vector<T>>());
    has_nan = hn::Or(has_nan, hn::IsNaN(x));
    visit(x);
  }
  return !hn::AllFalse(Tag<T>(), has_nan);
}

template <class T, Reduction extreme>
HWY_FLATTEN void extreme_along(const ReduceLayout& layout, const void* input, void* output) {
  for (Index row = 0; row < layout.outer; ++row) {
    auto best = neutral<extreme, Vector<T>>();
    const bool has_nan =
        scan_row<T, extreme>(static_cast<const T*>(input) + row * layout.count, layout.count,
                             [&](Vector<T> x) { best = better<extreme>(best, x); });
    static_cast<T*>(output)[row] = has_nan ? std::numeric_limits<T>::quiet_NaN()
                                           : hn::GetLane(best_of_lanes<extreme>(best)) + 0;
  }
}

template <class T, Reduction extreme>
void locate_down(const ReduceLayout& layout, const void* input, void* output) {
  auto* to = static_cast<std::int32_t*>(output);
  for (Index slab = 0; slab < layout.outer; ++slab) {
    for (Index column = 0; column < layout.inner; ++column) {
      const T* from = static_cast<const T*>(input) + slab * layout.count * layout.step + column;
      Index best = 0;
      for (Index i = 1; i < layout.count && !std::isnan(from[best * layout.step]); ++i) {
        const T x = from[i * layout.step];
        const T held = from[best * layout.step];
        if (std::isnan(x) || (extreme == Reduction::max ? x > held : x < held)) best = i;
      }
      *to++ = static_cast<std::int32_t>(best);
    }
  }
}

/// Each lane keeps its best and where that was, so no branch depends on the data.
template <class T, Reduction extreme>
HWY_FLATTEN void locate_along(const ReduceLayout& layout, const void* input, void* output) {
  using V = Vector<T>;
  const bool places_are_exact = layout.count < Index{1} << std::numeric_limits<T>::digits;
  for (Index row = 0; row < layout.outer; ++row) {
    const T* from = static_cast<const T*>(input) + row * layout.count;
    std::int32_t* to = static_cast<std::int32_t*>(output) + row;
    V best = neutral<extreme, V>();
    V here = hn::Iota(Tag<T>(), 0);
    V place = here;
    const bool has_nan = scan_row<T, extreme>(from, layout.count, [&](V x) {
      place = hn::IfThenElse(extreme == Reduction::max ? x > best : x < best, here, place);
      best = better<extreme>(best, x);
      here = here + splat(T{lanes<T>});
    });
    const V places = hn::IfThenElse(best == best_of_lanes<extreme>(best), place, all<V>(infinity));
    if (has_nan || !places_are_exact) {
      locate_down<T, extreme>({.count = layout.count}, from, to);
    } else {
      *to = static_cast<std::int32_t>(hn::GetLane(best_of_lanes<Reduction::min>(places)));
    }
  }
}

template <class T>
ReduceFunction choose_loop(const ReduceLayout& layout, Reduction reduction) {
  using enum Reduction;
  const bool along = layout.step == 1;
  switch (reduction) {
    case sum:
      if (along) return sum_along<T>;
      return layout.interleaved ? sum_interleaved<T> : reduce_down<T, sum>;
    case prod: return along ? multiply_along<T> : reduce_down<T, prod>;
    case max: return along ? extreme_along<T, max> : reduce_down<T, max>;
    case min: return along ? extreme_along<T, min> : reduce_down<T, min>;
    case argmax: return along ? locate_along<T, max> : locate_down<T, max>;
    default: return along ? locate_along<T, min> : locate_down<T, min>;
  }
}

ReduceFunction choose_reduction(const ReduceLayout& layout, Reduction reduction, DType dtype) {
  return dispatch_float(dtype, [&]<class T>(T) { return choose_loop<T>(layout, reduction); });
}

template <class T>
void add_to_totals(const void* terms, Index count, double* HWY_RESTRICT totals) {
  for (Index i = 0; i < count; ++i) totals[i] += static_cast<const T*>(terms)[i];
}

AccumulateFunction choose_accumulation(DType dtype) {
  return dtype == DType::f32 ? add_to_totals<float> : add_to_totals<double>;
}

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

HWY_EXPORT(choose_reduction);
HWY_EXPORT(choose_accumulation);

ReduceFunction reduce_function(const ReduceLayout& layout, Reduction reduction, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(choose_reduction)(layout, reduction, dtype);
}

AccumulateFunction accumulate_function(DType dtype) {
  return HWY_DYNAMIC_DISPATCH(choose_accumulation)(dtype);
}

}  // namespace weft
#endif
