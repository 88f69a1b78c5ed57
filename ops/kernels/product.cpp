#include <weft/ops/kernels/product.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weft/ops/kernels/product.cpp"
#include <hwy/foreach_target.h>
// Read once for each target, so after foreach_target.h.
#include <weft/ops/kernels/simd.hpp>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

/// The sums of a register tile fill 24 of AVX-512's 32 registers, or 12 of 16 elsewhere.
constexpr Index tile_rows = 6;
constexpr Index tile_vectors = HWY_ARCH_X86 != 0 && HWY_TARGET <= HWY_AVX3 ? 4 : 2;
template <class T>
constexpr Index panel_columns = tile_vectors * lanes<T>;
/// A panel of B this deep stays in L1 while the rows of A pass over it.
constexpr Index max_panel_depth = 128;
/// The rows of a transposed A that are copied together, in bytes.
constexpr Index block_bytes = 1024;

template <Term term, class V>
HWY_INLINE V add_term(V a, V b, V sum) {
  if constexpr (term == Term::product) return hn::MulAdd(a, b, sum);
  const V difference = a - b;
  return hn::MulAdd(difference, difference, sum);
}

/// Some rows of A against a panel of B that is at most one register tile wide.
template <class T>
struct Panel {
  const T* a;
  Index a_row_step;
  Index a_depth_step;
  const T* b;
  Index b_step;
  T* c;
  Index c_step;
  Index rows;
  Index columns;
  Index depth;
  /// Whether C already holds the sums of shallower panels.
  bool adds;
};

template <class T, Term term, Index rows, Index vectors>
HWY_INLINE void multiply_tile(const Panel<T>& panel, Index first_row) {
  const Part<T> last(panel.columns - (vectors - 1) * lanes<T>);
  const T* a = panel.a + first_row * panel.a_row_step;
  const T* b = panel.b;
  std::array<Vector<T>, rows * vectors> sums;
  WEFT_UNROLL for (Index i = 0; i < rows; ++i) {
    WEFT_UNROLL for (Index j = 0; j < vectors; ++j) sums[i * vectors + j] = splat(T{0});
  }
  for (Index k = panel.depth; k > 0; --k, a += panel.a_depth_step, b += panel.b_step) {
    std::array<Vector<T>, vectors> across;
    WEFT_UNROLL for (Index j = 0; j < vectors; ++j) {
      across[j] = j + 1 < vectors ? load(b + j * lanes<T>) : last.load(b + j * lanes<T>);
    }
    WEFT_UNROLL for (Index i = 0; i < rows; ++i) {
      const Vector<T> down = splat(a[i * panel.a_row_step]);
      WEFT_UNROLL for (Index j = 0; j < vectors; ++j) {
        sums[i * vectors + j] = add_term<term>(down, across[j], sums[i * vectors + j]);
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

/// Covers the panel's rows from `first_row` on with tiles of `rows`, then with smaller ones.
template <class T, Term term, Index vectors, Index rows = tile_rows>
HWY_INLINE void multiply_rows(const Panel<T>& panel, Index first_row = 0) {
  for (; first_row + rows <= panel.rows; first_row += rows) {
    multiply_tile<T, term, rows, vectors>(panel, first_row);
  }
  if constexpr (rows > 1)
    multiply_rows<T, term, vectors, (rows > 4 ? 4 : rows / 2)>(panel, first_row);
}

template <class T, Term term, Index vectors = tile_vectors>
HWY_NOINLINE void multiply_panel(const Panel<T>& panel) {
  if constexpr (vectors > 1) {
    if (panel.columns <= (vectors - 1) * lanes<T>) {
      multiply_panel<T, term, vectors - 1>(panel);
      return;
    }
  }
  multiply_rows<T, term, vectors>(panel);
}

/// Copies a block to rows that start `to_step` apart, and pads each to a whole vector.
template <class T>
void pack(const T* from, Index from_step, Index rows, Index columns, T* to, Index to_step) {
  const Part<T> rest(columns % lanes<T>);
  for (Index i = 0; i < rows; ++i, from += from_step, to += to_step) {
    Index j = 0;
    for (; j + lanes<T> <= columns; j += lanes<T>) store(load(from + j), to + j);
    if (j < columns) store(rest.load(from + j), to + j);
  }
}

/// Copies the transpose of a block of `columns` by `depth` into a panel.
template <class T>
void pack_transposed(const T* from, Index from_step, Index depth, Index columns, T* to) {
  for (Index j = 0; j < columns; j += lanes<T>) {
    for (Index k = 0; k < depth; k += lanes<T>) {
      const Part<T> part(depth - k);
      Square<T> square;
      WEFT_UNROLL for (Index i = 0; i < lanes<T>; ++i) {
        square[i] = part.load(from + std::min(j + i, columns - 1) * from_step + k);
      }
      square = transposed<T>(square);
      WEFT_UNROLL for (Index i = 0; i < lanes<T>; ++i) {
        store(square[i], to + (k + i) * panel_columns<T> + j);
      }
    }
  }
}

/// Whether rows this many elements apart fall into too few of the cache's sets to stay there.
template <class T>
bool collides(Index step) {
  return step * Index{sizeof(T)} % 512 == 0;
}

/// Takes the rows of `panel` across all columns of B, whose first row of depth is at `b`.
template <class T, Term term>
void multiply_across(const ProductLayout& layout, Panel<T> panel, const T* b) {
  alignas(alignment) std::array<T, max_panel_depth * panel_columns<T>> packed;
  const bool repays_packing = panel.rows > 4 * tile_rows && layout.columns > panel_columns<T>;
  for (Index j = 0; j < layout.columns; j += panel_columns<T>, panel.c += panel.columns) {
    panel.columns = std::min(panel_columns<T>, layout.columns - j);
    panel.b = packed.data();
    panel.b_step = panel_columns<T>;
    if (layout.b_transposed) {
      pack_transposed(b + j * layout.depth, layout.depth, panel.depth, panel.columns,
                      packed.data());
    } else if (repays_packing) {
      pack(b + j, layout.columns, panel.depth, panel.columns, packed.data(), panel.b_step);
    } else {
      panel.b = b + j;
      panel.b_step = layout.columns;
    }
    multiply_panel<T, term>(panel);
  }
}

/// The same, by way of a copy of a transposed A.
template <class T, Term term>
HWY_NOINLINE void multiply_packed_across(const ProductLayout& layout, Panel<T> panel, const T* b) {
  constexpr Index step = (block_bytes + alignment) / Index{sizeof(T)};
  alignas(alignment) std::array<T, max_panel_depth * step> packed;
  pack(panel.a, panel.a_depth_step, panel.depth, panel.rows, packed.data(), step);
  panel.a = packed.data();
  panel.a_depth_step = step;
  multiply_across<T, term>(layout, panel, b);
}

template <class T, Term term>
void multiply_blocks(const ProductLayout& layout, const void* a, const void* b, void* c) {
  constexpr Index block_rows = block_bytes / Index{sizeof(T)};
  const Index panels = divide_up(layout.depth, max_panel_depth);
  const Index panel_depth = round_up(divide_up(layout.depth, panels), lanes<T>);
  const bool packs_a = collides<T>(layout.a_depth_step) && layout.columns > panel_columns<T>;
  for (Index i = 0; i < layout.rows; i += block_rows) {
    for (Index k = 0; k < layout.depth; k += panel_depth) {
      const Panel<T> panel{
          .a = static_cast<const T*>(a) + i * layout.a_row_step + k * layout.a_depth_step,
          .a_row_step = layout.a_row_step,
          .a_depth_step = layout.a_depth_step,
          .b = nullptr,
          .b_step = 0,
          .c = static_cast<T*>(c) + i * layout.columns,
          .c_step = layout.columns,
          .rows = std::min(block_rows, layout.rows - i),
          .columns = 0,
          .depth = std::min(panel_depth, layout.depth - k),
          .adds = k > 0};
      const T* b_rows = static_cast<const T*>(b) + k * (layout.b_transposed ? 1 : layout.columns);
      if (packs_a) {
        multiply_packed_across<T, term>(layout, panel, b_rows);
      } else {
        multiply_across<T, term>(layout, panel, b_rows);
      }
    }
  }
}

/// A product so small that it is one panel, read where it lies.
template <class T, Term term>
void multiply_small(const ProductLayout& layout, const void* a, const void* b, void* c) {
  multiply_panel<T, term>({static_cast<const T*>(a), layout.a_row_step, layout.a_depth_step,
                           static_cast<const T*>(b), layout.columns, static_cast<T*>(c),
                           layout.columns, layout.rows, layout.columns, layout.depth, false});
}

/// One vector against as many others as it has lanes. Those past the `last` repeat it.
template <class T, Term term>
HWY_INLINE Vector<T> dots(const T* one, const T* others, Index last, Index depth) {
  Square<T> sums;
  WEFT_UNROLL for (Index i = 0; i < lanes<T>; ++i) sums[i] = splat(T{0});
  for (Index k = 0; k < depth; k += lanes<T>) {
    const Part<T> part(depth - k);
    const Vector<T> shared = part.load(one + k);
    WEFT_UNROLL for (Index i = 0; i < lanes<T>; ++i) {
      sums[i] = add_term<term>(shared, part.load(others + std::min(i, last) * depth + k), sums[i]);
    }
  }
  return row_sums<T>(sums.data());
}

/// One vector against each of `count` others, all of them contiguous.
template <class T, Term term>
void dot_with_each(const T* one, const T* others, Index count, Index depth, T* results) {
  Index j = 0;
  if (depth <= lanes<T>) {  // Without a loop over depth, there are no sixteen pointers to set up.
    const Part<T> part(depth);
    const Vector<T> shared = part.load(one);
    for (const T* other = others; j + lanes<T> <= count; j += lanes<T>) {
      Square<T> terms;
      WEFT_UNROLL for (Index i = 0; i < lanes<T>; ++i, other += depth) terms[i] =
          add_term<term>(shared, part.load(other), splat(T{0}));
      store(row_sums<T>(terms.data()), results + j);
    }
  }
  for (; j + lanes<T> <= count; j += lanes<T>)
    store(dots<T, term>(one, others + j * depth, lanes<T> - 1, depth), results + j);
  if (j < count)
    Part<T>(count - j).store(dots<T, term>(one, others + j * depth, count - j - 1, depth),
                             results + j);
}

/// Too few rows to repay transposing B.
template <class T, Term term>
void multiply_few_rows(const ProductLayout& layout, const void* a, const void* b, void* c) {
  for (Index i = 0; i < layout.rows; ++i) {
    dot_with_each<T, term>(static_cast<const T*>(a) + i * layout.a_row_step,
                           static_cast<const T*>(b), layout.columns, layout.depth,
                           static_cast<T*>(c) + i * layout.columns);
  }
}

template <class T, Term term>
void multiply_one_column(const ProductLayout& layout, const void* a, const void* b, void* c) {
  dot_with_each<T, term>(static_cast<const T*>(b), static_cast<const T*>(a), layout.rows,
                         layout.depth, static_cast<T*>(c));
}

/// A transposed A against one column is that column, as a row, against A.
template <class T, Term term>
void multiply_swapped(const ProductLayout& layout, const void* a, const void* b, void* c) {
  for (Index i = 0; i < layout.rows; i += panel_columns<T>) {
    for (Index k = 0; k < layout.depth; k += max_panel_depth) {
      multiply_panel<T, term>({static_cast<const T*>(b) + k, 0, 1,
                               static_cast<const T*>(a) + k * layout.a_depth_step + i,
                               layout.a_depth_step, static_cast<T*>(c) + i, 0, 1,
                               std::min(panel_columns<T>, layout.rows - i),
                               std::min(max_panel_depth, layout.depth - k), k > 0});
    }
  }
}

template <class T>
void fill_with_zeros(const ProductLayout& layout, const void* /*a*/, const void* /*b*/, void* c) {
  std::fill_n(static_cast<T*>(c), layout.rows * layout.columns, T{0});
}

template <class T, Term term>
ProductFunction choose_loop(const ProductLayout& layout) {
  if (layout.depth == 0) return fill_with_zeros<T>;
  const bool a_transposed = layout.a_depth_step != 1 || layout.a_row_step != layout.depth;
  if (layout.columns == 1) {
    return a_transposed ? multiply_swapped<T, term> : multiply_one_column<T, term>;
  }
  if (layout.b_transposed) {
    return layout.rows < 4 && !a_transposed ? multiply_few_rows<T, term> : multiply_blocks<T, term>;
  }
  const bool small = layout.columns <= panel_columns<T> && layout.depth <= max_panel_depth;
  return small ? multiply_small<T, term> : multiply_blocks<T, term>;
}

ProductFunction choose_product(const ProductLayout& layout, Term term, DType dtype) {
  return dispatch_float(dtype, [&]<class T>(T) {
    return term == Term::product ? choose_loop<T, Term::product>(layout)
                                 : choose_loop<T, Term::squared_difference>(layout);
  });
}

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

HWY_EXPORT(choose_product);

ProductFunction product_function(const ProductLayout& layout, Term term, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(choose_product)(layout, term, dtype);
}

}  // namespace weft
#endif
