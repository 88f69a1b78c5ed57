// The inner loops of a matrix product. This header is read once for each Highway target.
#if defined(WEFT_KERNELS_PANEL) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_KERNELS_PANEL
#undef WEFT_KERNELS_PANEL
#else
#define WEFT_KERNELS_PANEL
#endif

#include <weft/graph/kernels/product.hpp>
#include <weft/graph/kernels/simd.hpp>

#include <bit>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {

/// The sums of a register tile fill 24 of AVX-512's 32 registers, or 12 of 16 elsewhere.
inline constexpr Index tile_rows = 6;
inline constexpr Index tile_vectors = HWY_ARCH_X86 != 0 && HWY_TARGET <= HWY_AVX3 ? 4 : 2;
template <class T>
inline constexpr Index panel_columns = tile_vectors * lanes<T>;

template <Summand summand, class V>
HWY_INLINE V add_summand(V a, V b, V sum) {
  if constexpr (summand == Summand::product) return hn::MulAdd(a, b, sum);
  const V difference = a - b;
  return hn::MulAdd(difference, difference, sum);
}

/// Rows of memory that start `step` bytes apart.
struct Region {
  const void* start = nullptr;
  Index rows = 0;
  Index row_bytes = 0;
  Index step = 0;
};

/// Asks for `count` rows from `first` on to be brought into L2.
HWY_INLINE void prefetch(const Region& region, Index first, Index count) {
  for (Index row = first; row < std::min(first + count, region.rows); ++row) {
    const auto* start = static_cast<const std::byte*>(region.start) + row * region.step;
    for (Index at = 0; at < region.row_bytes; at += alignment) __builtin_prefetch(start + at, 0, 2);
  }
}

/// Some rows of A against a panel of B that is at most one register tile wide.
template <class T>
struct Panel {
  const T* a;
  Index a_row_step;
  Index a_depth_step;
  const T* b;
  Index b_step;
  const T* x;
  T* c;
  Index c_step;
  Index rows;
  Index columns;
  Index depth;
  /// Whether C already holds the sums of shallower panels.
  bool adds;
  /// What the next panel reads, if that is too far away to wait for.
  Region next{};

  void move_along_c(Index elements) {
    x += elements;
    c += elements;
  }
};

/// In integers and with one branch, it leaves the vector units to the tile.
template <Index count, class T>
HWY_INLINE bool are_zeros(const T* first, Index step) {
  hwy::MakeUnsigned<T> bits = 0;
  WEFT_UNROLL for (Index i = 0; i < count; ++i) bits |=
      std::bit_cast<hwy::MakeUnsigned<T>>(first[i * step]);
  return bits << 1U == 0;  // Without the sign.
}

template <class T, Summand summand, Index rows, Index vectors, bool packs = false>
HWY_INLINE void multiply_tile(const Panel<T>& panel, Index first_row, T* packed = nullptr) {
  const Part<T> last(panel.columns - (vectors - 1) * lanes<T>);
  const T* a = panel.a + first_row * panel.a_row_step;
  const T* b = panel.b;
  const T* x = panel.x + first_row * panel.c_step;
  // Adding to -0 changes nothing, so a product of depth 1 equals the plain multiplication.
  constexpr T start = summand == Summand::weighted_difference ? T{0} : -T{0};
  Vectors<T, rows * vectors> sums;
  WEFT_UNROLL for (Index i = 0; i < rows; ++i) {
    WEFT_UNROLL for (Index j = 0; j < vectors; ++j) sums[i * vectors + j] = splat(start);
  }
  for (Index k = panel.depth; k > 0; --k, a += panel.a_depth_step, b += panel.b_step) {
    // The gradient of a nearest distance has few weights that are not 0.
    if constexpr (summand == Summand::weighted_difference && !packs) {
      if (are_zeros<rows>(a, panel.a_row_step)) continue;
    }
    Vectors<T, vectors> across;
    WEFT_UNROLL for (Index j = 0; j < vectors; ++j) {
      across[j] = j + 1 < vectors ? load(b + j * lanes<T>) : last.load(b + j * lanes<T>);
      if constexpr (packs) store(across[j], std::exchange(packed, packed + lanes<T>));
    }
    WEFT_UNROLL for (Index i = 0; i < rows; ++i) {
      // A weight of 0 adds nothing even to a difference that is not finite, in any tile.
      if constexpr (summand == Summand::weighted_difference) {
        if (are_zeros<1>(a + i * panel.a_row_step, 0)) continue;
      }
      const Vector<T> down = splat(a[i * panel.a_row_step]);
      WEFT_UNROLL for (Index j = 0; j < vectors; ++j) {
        Vector<T>& sum = sums[i * vectors + j];
        if constexpr (summand == Summand::weighted_difference) {
          const T* from = x + i * panel.c_step + j * lanes<T>;
          sum = hn::MulAdd(down, (j + 1 < vectors ? load(from) : last.load(from)) - across[j], sum);
        } else {
          sum = add_summand<summand>(down, across[j], sum);
        }
      }
    }
  }
  const Index c_step = panel.c_step;
  T* c = panel.c + first_row * c_step;
  const bool adds = panel.adds;
  WEFT_UNROLL for (Index i = 0; i < rows; ++i) {
    WEFT_UNROLL for (Index j = 0; j < vectors; ++j) {
      T* to = c + i * c_step + j * lanes<T>;
      const Vector<T> sum = sums[i * vectors + j];
      if (j + 1 < vectors) {
        store(adds ? sum + load(to) : sum, to);
      } else {
        last.store(adds ? sum + last.load(to) : sum, to);
      }
    }
  }
}

/// Fetches a tile's share of the next panel, and the part of C that the tile will end with.
template <class T>
HWY_INLINE void prefetch_for_tile(const Panel<T>& panel, Index first_row) {
  constexpr Index bytes = sizeof(T);
  const Index share = divide_up(panel.next.rows, panel.rows / tile_rows);
  prefetch(panel.next, first_row / tile_rows * share, share);
  prefetch({panel.c, panel.rows, panel.columns * bytes, panel.c_step * bytes}, first_row,
           tile_rows);
}

/// Covers the panel's rows from `first_row` on with tiles of `rows`, then with smaller ones.
template <class T, Summand summand, Index vectors, Index rows = tile_rows>
HWY_INLINE void multiply_rows(const Panel<T>& panel, Index first_row = 0) {
  for (; first_row + rows <= panel.rows; first_row += rows) {
    if (rows == tile_rows && panel.next.rows > 0) prefetch_for_tile(panel, first_row);
    multiply_tile<T, summand, rows, vectors>(panel, first_row);
  }
  if constexpr (rows > 1)
    multiply_rows<T, summand, vectors, (rows > 4 ? 4 : rows / 2)>(panel, first_row);
}

template <class T, Summand summand, Index vectors = tile_vectors>
HWY_NOINLINE void multiply_panel(const Panel<T>& panel) {
  if constexpr (vectors > 1) {
    if (panel.columns <= (vectors - 1) * lanes<T>) {
      multiply_panel<T, summand, vectors - 1>(panel);
      return;
    }
  }
  multiply_rows<T, summand, vectors>(panel);
}

/// The same for a panel of full width. The first tile leaves a dense copy of B in `packed` for the
/// others, and its stores cost nothing beside its arithmetic.
template <class T, Summand summand>
HWY_NOINLINE void multiply_and_pack(Panel<T> panel, T* packed) {
  multiply_tile<T, summand, tile_rows, tile_vectors, true>(panel, 0, packed);
  panel.a += tile_rows * panel.a_row_step;
  panel.b = packed;
  panel.b_step = panel_columns<T>;
  panel.move_along_c(tile_rows * panel.c_step);
  panel.rows -= tile_rows;
  multiply_panel<T, summand>(panel);
}

}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
