#include <weft/graph/kernels/indirect.hpp>
#include <weft/graph/kernels/product.hpp>

#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weft/graph/kernels/indirect.cpp"
#include <hwy/foreach_target.h>
// Read once for each target, so after foreach_target.h.
#include <weft/graph/kernels/simd.hpp>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

/// The sums of a tile take up to three quarters of the registers.
constexpr Index most_vectors = HWY_ARCH_X86 != 0 && HWY_TARGET <= HWY_AVX3 ? 4 : 2;
constexpr Index rows_beside(Index vectors) { return vectors == most_vectors ? 6 : 8; }
/// So many rows of C stay in the cache from one panel of the depth to the next.
constexpr std::size_t block_rows = 240;

template <Index vectors, class T>
HWY_INLINE Vector<T> load_part(const Part<T>& last, const T* row, Index j) {
  return j + 1 < vectors ? load(row + j * lanes<T>) : last.load(row + j * lanes<T>);
}

/// The tile from `first` on. Rows past the last repeat it.
template <class T, Index rows, Index vectors, bool by_columns>
HWY_INLINE void multiply_indirect_tile(const IndirectProduct& panel, Index first) {
  const Part<T> last(panel.columns - (vectors - 1) * lanes<T>);
  const Index count = std::min(rows, std::ssize(panel.rows) - first);
  const Offsets* places = panel.rows.data() + first;
  std::array<const T*, rows> a{};
  Vectors<T, rows * vectors> sums;
  WEFT_UNROLL for (Index i = 0; i < rows; ++i) {
    a[i] = static_cast<const T*>(panel.a) + places[std::min(i, count - 1)].a;
    WEFT_UNROLL for (Index j = 0; j < vectors; ++j) sums[i * vectors + j] = splat(T{0});
  }
  const T* b = static_cast<const T*>(panel.b);
  for (const Offsets step : panel.depth) {
    Vectors<T, vectors> across;
    WEFT_UNROLL for (Index j = 0; j < vectors; ++j) across[j] =
        load_part<vectors>(last, b + step.other, j);
    WEFT_UNROLL for (Index i = 0; i < rows; ++i) {
      WEFT_UNROLL for (Index j = 0; j < vectors; ++j) {
        const Vector<T> down =
            by_columns ? load_part<vectors>(last, a[i] + step.a, j) : splat(a[i][step.a]);
        sums[i * vectors + j] = hn::MulAdd(down, across[j], sums[i * vectors + j]);
      }
    }
  }
  T* c = static_cast<T*>(panel.c);
  std::array<T*, rows> to{};
  WEFT_UNROLL for (Index i = 0; i < rows; ++i) to[i] = c + places[std::min(i, count - 1)].other;
  if (panel.adds) {
    WEFT_UNROLL for (Index i = 0; i < rows; ++i) {
      WEFT_UNROLL for (Index j = 0; j < vectors; ++j) sums[i * vectors + j] +=
          load_part<vectors>(last, to[i], j);
    }
  }
  WEFT_UNROLL for (Index i = 0; i < rows; ++i) {
    WEFT_UNROLL for (Index j = 0; j + 1 < vectors; ++j)
        store(sums[i * vectors + j], to[i] + j * lanes<T>);
    last.store(sums[(i + 1) * vectors - 1], to[i] + (vectors - 1) * lanes<T>);
  }
}

template <class T, Index vectors = most_vectors>
HWY_NOINLINE void multiply_indirect_panel(const IndirectProduct& panel) {
  if constexpr (vectors > 1) {
    if (panel.columns <= (vectors - 1) * lanes<T>)
      return multiply_indirect_panel<T, vectors - 1>(panel);
  }
  const Index rows = std::ssize(panel.rows);
  constexpr Index most = rows_beside(vectors);
  // Tiles of 4 rows take the end, unless they would repeat more rows.
  const auto ends_in_fours = [](Index left) {
    return left <= 8 && round_up(left, 4) < round_up(left, most);
  };
  Index first = 0;
  for (; panel.is_by_columns && first < rows; first += most)
    multiply_indirect_tile<T, most, vectors, true>(panel, first);
  for (; first < rows && !ends_in_fours(rows - first); first += most)
    multiply_indirect_tile<T, most, vectors, false>(panel, first);
  for (; first < rows; first += 4) multiply_indirect_tile<T, 4, vectors, false>(panel, first);
}

/// The most of `count` that a part has, if parts are about equal and none has over `limit`.
constexpr Index even_share(Index count, Index limit) {
  return divide_up(count, divide_up(count, limit));
}

template <class T>
void multiply_indirectly(const IndirectProduct& whole) {
  if (whole.columns == 0) return;
  const Index depth = std::ssize(whole.depth);
  const Index panel_depth = even_share(std::max<Index>(depth, 1), max_panel_depth);
  const Index width = even_share(divide_up(whole.columns, lanes<T>), most_vectors) * lanes<T>;
  IndirectProduct panel = whole;
  for (std::size_t i = 0; i < whole.rows.size(); i += block_rows) {
    panel.rows = whole.rows.subspan(i, std::min(block_rows, whole.rows.size() - i));
    for (Index k = 0; k == 0 || k < depth; k += panel_depth) {
      panel.depth = whole.depth.subspan(k, std::min(panel_depth, depth - k));
      panel.adds = whole.adds || k > 0;
      for (Index j = 0; j < whole.columns; j += width) {
        panel.columns = std::min(width, whole.columns - j);
        panel.a = static_cast<const T*>(whole.a) + (whole.is_by_columns ? j : 0);
        panel.b = static_cast<const T*>(whole.b) + j;
        panel.c = static_cast<T*>(whole.c) + j;
        multiply_indirect_panel<T>(panel);
      }
    }
  }
}

IndirectFunction choose_indirect(DType dtype) {
  return dtype == DType::f64 ? multiply_indirectly<double> : multiply_indirectly<float>;
}

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

HWY_EXPORT(choose_indirect);

IndirectFunction indirect_function(DType dtype) {
  return HWY_DYNAMIC_DISPATCH(choose_indirect)(dtype);
}

void LongProduct::carry() {
  if (!std::exchange(has_totals_, true)) std::fill_n(totals_, size_, 0.0);
  for (Index i = 0; i < size_; ++i) totals_[i] += static_cast<const float*>(c_)[i];
  terms_ = 0;
}

void LongProduct::finish() {
  if (terms_ == 0) std::memset(c_, 0, size_ * element_bytes(dtype_));
  if (!has_totals_) return;
  carry();
  for (Index i = 0; i < size_; ++i) static_cast<float*>(c_)[i] = static_cast<float>(totals_[i]);
}

}  // namespace weft
#endif
