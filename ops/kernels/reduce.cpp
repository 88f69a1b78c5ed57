#include <weft/ops/kernels/reduce.hpp>

#include <functional>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weft/ops/kernels/reduce.cpp"
#include <hwy/foreach_target.h>
// Read once for each target, so after foreach_target.h.
#include <weft/ops/kernels/math.hpp>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

/// Sums of this many vectors are taken in the input's type, and then combined in double.
constexpr Index block = 64;

/// The sum of `count` vectors that lie `step` apart, in four chains that can overlap.
template <class T>
HWY_INLINE Vector<T> sum_vectors(const T* from, Index count, Index step, const Part<T>& part) {
  Vectors<T, 4> sums;
  WEFT_UNROLL for (Index j = 0; j < 4; ++j) sums[j] = splat(T{0});
  Index i = 0;
  for (; i + 4 <= count; i += 4) {
    WEFT_UNROLL for (Index j = 0; j < 4; ++j) sums[j] = sums[j] + part.load(from + (i + j) * step);
  }
  for (; i < count; ++i) sums[0] = sums[0] + part.load(from + i * step);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

template <class T>
void sum_along(const ReduceLayout& layout, const void* input, void* output) {
  const Index vectors = layout.count / lanes<T>;
  const Part<T> whole(lanes<T>);
  const Part<T> rest(layout.count % lanes<T>);
  for (Index row = 0; row < layout.outer; ++row) {
    const T* from = static_cast<const T*>(input) + row * layout.count;
    double total = hn::GetLane(sum_of_lanes(rest.load(from + vectors * lanes<T>)));
    for (Index i = 0; i < vectors; i += block) {
      const Index count = std::min(block, vectors - i);
      total += hn::GetLane(sum_of_lanes(sum_vectors(from + i * lanes<T>, count, lanes<T>, whole)));
    }
    static_cast<T*>(output)[row] = static_cast<T>(total);
  }
}

template <class T>
Vector<T> sum_column(const T* from, Index count, Index step, const Part<T>& part) {
  if (count <= block) return sum_vectors(from, count, step, part);
  std::array<double, lanes<T>> totals{};
  std::array<T, lanes<T>> sums{};
  for (Index i = 0; i < count; i += block) {
    store(sum_vectors(from + i * step, std::min(block, count - i), step, part), sums.data());
    for (Index lane = 0; lane < lanes<T>; ++lane) totals[lane] += sums[lane];
  }
  for (Index lane = 0; lane < lanes<T>; ++lane) sums[lane] = static_cast<T>(totals[lane]);
  return load(sums.data());
}

template <Reduction reduction, class V>
HWY_INLINE V combine(V a, V b) {
  if constexpr (reduction == Reduction::prod) return a * b;
  return reduction == Reduction::max ? maximum(a, b) : minimum(a, b);
}

template <Reduction reduction, class V>
HWY_INLINE V neutral() {
  if constexpr (reduction == Reduction::prod) return all<V>(1);
  return all<V>(reduction == Reduction::max ? -infinity : infinity);
}

/// Reduces a middle axis, a vector of columns at a time.
template <class T, Reduction reduction>
void reduce_down(const ReduceLayout& layout, const void* input, void* output) {
  for (Index slab = 0; slab < layout.outer; ++slab) {
    for (Index column = 0; column < layout.inner; column += lanes<T>) {
      const T* from = static_cast<const T*>(input) + slab * layout.count * layout.step + column;
      const Part<T> part(layout.inner - column);
      auto result = neutral<reduction, Vector<T>>();
      if constexpr (reduction == Reduction::sum) {
        result = sum_column(from, layout.count, layout.step, part);
      } else {
        for (Index i = 0; i < layout.count; ++i) {
          result = combine<reduction>(result, part.load(from + i * layout.step));
        }
      }
      part.store(result, static_cast<T*>(output) + slab * layout.inner + column);
    }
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

/// For numbers that are not NaN.
template <Reduction extreme, class V>
HWY_INLINE V better(V a, V b) {
  return extreme == Reduction::max ? hn::Max(a, b) : hn::Min(a, b);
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
    static_cast<T*>(output)[row] =
        has_nan ? std::numeric_limits<T>::quiet_NaN() : hn::GetLane(best_of_lanes<extreme>(best));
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
ReduceFunction choose_loop(bool along, Reduction reduction) {
  using enum Reduction;
  switch (reduction) {
    case sum: return along ? sum_along<T> : reduce_down<T, sum>;
    case prod: return along ? multiply_along<T> : reduce_down<T, prod>;
    case max: return along ? extreme_along<T, max> : reduce_down<T, max>;
    case min: return along ? extreme_along<T, min> : reduce_down<T, min>;
    case argmax: return along ? locate_along<T, max> : locate_down<T, max>;
    default: return along ? locate_along<T, min> : locate_down<T, min>;
  }
}

ReduceFunction choose_reduction(bool along, Reduction reduction, DType dtype) {
  return dispatch_float(dtype, [&]<class T>(T) { return choose_loop<T>(along, reduction); });
}

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

HWY_EXPORT(choose_reduction);

ReduceFunction reduce_function(const ReduceLayout& layout, Reduction reduction, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(choose_reduction)(layout.step == 1, reduction, dtype);
}

}  // namespace weft
#endif
