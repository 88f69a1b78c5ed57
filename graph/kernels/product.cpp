#include <weft/graph/kernels/product.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weft/graph/kernels/product.cpp"
#include <hwy/foreach_target.h>
// Read once for each target, so after foreach_target.h.
#include <weft/graph/kernels/panel.hpp>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

/// The rows of a transposed A that are copied together, in bytes.
constexpr Index block_bytes = 1024;
/// A larger B does not stay in L2. Fetching it ahead gains 5% to 10% at 4 MB, and nothing at 0.8.
constexpr Index near_bytes = Index{1024} * 1024;

/// The scratch holds a packed panel of B, and then a packed block of A.
constexpr Index packed_b_bytes = max_panel_depth * panel_columns<double> * Index{sizeof(double)};
constexpr Index packed_a_step_bytes = block_bytes + alignment;
constexpr Index packed_a_bytes = max_panel_depth * packed_a_step_bytes;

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

/// The memory of the panel of B that follows the one of this `depth` at `k` and `j`.
template <class T>
Region next_panel(const ProductLayout& layout, const T* b, Index k, Index j, Index depth) {
  constexpr Index bytes = sizeof(T);
  j += panel_columns<T>;
  if (j >= layout.columns) {
    j = 0;
    k += depth;
    depth = std::min(depth, layout.depth - k);
  }
  if (depth == 0) return {};
  const Index columns = std::min(panel_columns<T>, layout.columns - j);
  return layout.b_transposed
             ? Region{b + j * layout.b_column_step + k, columns, depth * bytes,
                      layout.b_column_step * bytes}
             : Region{b + k * layout.columns + j, depth, columns * bytes, layout.columns * bytes};
}

/// Takes the rows of `panel` across all columns of B, from depth `k` on.
template <class T, Summand summand>
void multiply_across(const ProductLayout& layout, Panel<T> panel, const T* b, Index k, T* packed) {
  const bool repays_packing = panel.rows > 4 * tile_rows && layout.columns > panel_columns<T>;
  const bool is_far = layout.depth * layout.columns * Index{sizeof(T)} > near_bytes;
  for (Index j = 0; j < layout.columns; j += panel_columns<T>, panel.move_along_c(panel.columns)) {
    panel.columns = std::min(panel_columns<T>, layout.columns - j);
    if (is_far) panel.next = next_panel(layout, b, k, j, panel.depth);
    panel.b = layout.b_transposed ? packed : b + k * layout.columns + j;
    panel.b_step = layout.b_transposed ? panel_columns<T> : layout.columns;
    if (layout.b_transposed) {
      pack_transposed(b + j * layout.b_column_step + k, layout.b_column_step, panel.depth,
                      panel.columns, packed);
      multiply_panel<T, summand>(panel);
    } else if (repays_packing && panel.columns == panel_columns<T>) {
      multiply_and_pack<T, summand>(panel, packed);
    } else {
      multiply_panel<T, summand>(panel);
    }
  }
}

template <class T>
bool packs_a(const ProductLayout& layout) {
  return collides<T>(layout.a_depth_step) && layout.columns > panel_columns<T>;
}

/// Panels are about equally deep, and whole vectors of any width.
Index panel_depth_for(const ProductLayout& layout) {
  if (layout.short_panel > 0) return layout.short_panel;
  return round_up(divide_up(layout.depth, divide_up(layout.depth, max_panel_depth)), ways<float>);
}

template <class T, Summand summand>
void multiply_blocks(const ProductLayout& layout, const ProductOperands& at) {
  constexpr Index block_rows = block_bytes / Index{sizeof(T)};
  const Index panel_depth = panel_depth_for(layout);
  for (Index i = 0; i < layout.rows; i += block_rows) {
    for (Index k = 0; k < layout.depth; k += panel_depth) {
      Panel<T> panel{
          .a = static_cast<const T*>(at.a) + i * layout.a_row_step + k * layout.a_depth_step,
          .a_row_step = layout.a_row_step,
          .a_depth_step = layout.a_depth_step,
          .b = nullptr,
          .b_step = 0,
          .x = static_cast<const T*>(at.x) + i * layout.columns,
          .c = static_cast<T*>(at.c) + i * layout.columns,
          .c_step = layout.columns,
          .rows = std::min(block_rows, layout.rows - i),
          .columns = 0,
          .depth = std::min(panel_depth, layout.depth - k),
          .adds = k > 0};
      if (packs_a<T>(layout)) {
        constexpr Index step = packed_a_step_bytes / Index{sizeof(T)};
        T* packed = reinterpret_cast<T*>(at.scratch + packed_b_bytes);
        pack(panel.a, panel.a_depth_step, panel.depth, panel.rows, packed, step);
        panel.a = packed;
        panel.a_depth_step = step;
      }
      multiply_across<T, summand>(layout, panel, static_cast<const T*>(at.b), k,
                                  reinterpret_cast<T*>(at.scratch));
    }
  }
}

/// A product so small that it is one panel, read where it lies.
template <class T, Summand summand>
void multiply_small(const ProductLayout& layout, const ProductOperands& at) {
  multiply_panel<T, summand>({static_cast<const T*>(at.a), layout.a_row_step, layout.a_depth_step,
                              static_cast<const T*>(at.b), layout.columns,
                              static_cast<const T*>(at.x), static_cast<T*>(at.c), layout.columns,
                              layout.rows, layout.columns, layout.depth, false});
}

/// The rows whose partial sums fill half of the registers or less.
template <class T>
constexpr Index rows_at_once =
    vectors_of_ways<T> == 1 ? lanes<T> : std::clamp<Index>(8 / vectors_of_ways<T>, 1, lanes<T>);

/// One vector against as many others as it has lanes. Those past the `last` repeat it.
template <class T, Summand summand>
HWY_INLINE Vector<T> dots(const T* one, const T* others, Index step, Index last, Index depth) {
  Square<T> partial;
  WEFT_UNROLL for (Index first = 0; first < lanes<T>; first += rows_at_once<T>) {
    Ways<T> sums[rows_at_once<T>];
    for (Index start = 0; start < depth; start += ways<T>) {
      WEFT_UNROLL for (Index j = 0; j < vectors_of_ways<T>; ++j) {
        const Index k = start + j * lanes<T>;
        if (k >= depth) break;
        const Part<T> part(depth - k);
        const Vector<T> shared = part.load(one + k);
        WEFT_UNROLL for (Index i = 0; i < rows_at_once<T>; ++i) {
          const T* other = others + std::min(first + i, last) * step;
          sums[i][j] = add_summand<summand>(shared, part.load(other + k), sums[i][j]);
        }
      }
    }
    WEFT_UNROLL for (Index i = 0; i < rows_at_once<T>; ++i) {
      partial[first + i] = sums[i].in_one_vector();
    }
  }
  return row_sums<T>(partial.data()) + splat(T{0});
}

/// One vector against each of `count` others, which start `step` apart.
template <class T, Summand summand>
void dot_with_each(const T* one, const T* others, Index step, Index count, Index depth,
                   T* results) {
  Index j = 0;
  if (depth <= lanes<T>) {  // Without a loop over depth, there are no sixteen pointers to set up.
    const Part<T> part(depth);
    const Vector<T> shared = part.load(one);
    for (const T* other = others; j + lanes<T> <= count; j += lanes<T>) {
      Square<T> terms;
      WEFT_UNROLL for (Index i = 0; i < lanes<T>; ++i, other += step) terms[i] =
          add_summand<summand>(shared, part.load(other), splat(T{0}));
      store(row_sums<T>(terms.data()) + splat(T{0}), results + j);
    }
  }
  for (; j + lanes<T> <= count; j += lanes<T>)
    store(dots<T, summand>(one, others + j * step, step, lanes<T> - 1, depth), results + j);
  if (j < count)
    Part<T>(count - j).store(dots<T, summand>(one, others + j * step, step, count - j - 1, depth),
                             results + j);
}

/// Too few rows to repay transposing B.
template <class T, Summand summand>
void multiply_few_rows(const ProductLayout& layout, const ProductOperands& at) {
  for (Index i = 0; i < layout.rows; ++i) {
    dot_with_each<T, summand>(static_cast<const T*>(at.a) + i * layout.a_row_step,
                              static_cast<const T*>(at.b), layout.b_column_step, layout.columns,
                              layout.depth, static_cast<T*>(at.c) + i * layout.columns);
  }
}

template <class T, Summand summand>
void multiply_one_column(const ProductLayout& layout, const ProductOperands& at) {
  dot_with_each<T, summand>(static_cast<const T*>(at.b), static_cast<const T*>(at.a),
                            layout.a_row_step, layout.rows, layout.depth, static_cast<T*>(at.c));
}

/// A transposed A against one column is that column, as a row, against A.
template <class T, Summand summand>
void multiply_swapped(const ProductLayout& layout, const ProductOperands& at) {
  const Index panel_depth = panel_depth_for(layout);
  for (Index i = 0; i < layout.rows; i += panel_columns<T>) {
    T* c = static_cast<T*>(at.c) + i;
    for (Index k = 0; k < layout.depth; k += panel_depth) {
      multiply_panel<T, summand>({static_cast<const T*>(at.b) + k, 0, 1,
                                  static_cast<const T*>(at.a) + k * layout.a_depth_step + i,
                                  layout.a_depth_step, c, c, 0, 1,
                                  std::min(panel_columns<T>, layout.rows - i),
                                  std::min(panel_depth, layout.depth - k), k > 0});
    }
  }
}

template <class T>
void fill_with_zeros(const ProductLayout& layout, const ProductOperands& at) {
  std::fill_n(static_cast<T*>(at.c), layout.rows * layout.columns, T{0});
}

/// The depths up to which no chain of additions is longer than a panel's.
constexpr Index depth_of_panels = 64 * max_panel_depth;
constexpr Index depth_of_dots = ways<float> * max_panel_depth;

/// The rows of C whose totals are held at once: about a megabyte of them.
Index rows_of_totals(const ProductLayout& layout) {
  return std::min(layout.rows, std::max<Index>(8 * tile_rows, 131'072 / layout.columns));
}

Index bytes_of_totals(const ProductLayout& layout) {
  return round_up(rows_of_totals(layout) * layout.columns * Index{sizeof(double)}, alignment);
}

/// Runs `multiply` on parts of the depth, and adds those up in double.
template <ProductFunction multiply, Index part_depth>
void multiply_in_parts(const ProductLayout& layout, const ProductOperands& at) {
  auto* totals = reinterpret_cast<double*>(at.scratch);
  const Index b_depth_step = layout.b_transposed ? 1 : layout.columns;
  ProductLayout part = layout;
  for (Index i = 0; i < layout.rows; i += part.rows) {
    part.rows = std::min(rows_of_totals(layout), layout.rows - i);
    const Index size = part.rows * layout.columns;
    float* c = static_cast<float*>(at.c) + i * layout.columns;
    std::fill_n(totals, size, 0.0);
    for (Index k = 0; k < layout.depth; k += part_depth) {
      part.depth = std::min(part_depth, layout.depth - k);
      multiply(part,
               {static_cast<const float*>(at.a) + i * layout.a_row_step + k * layout.a_depth_step,
                static_cast<const float*>(at.b) + k * b_depth_step,
                static_cast<const float*>(at.x) + i * layout.columns, c,
                at.scratch + bytes_of_totals(layout)});
      for (Index j = 0; j < size; ++j) totals[j] += c[j];
    }
    for (Index j = 0; j < size; ++j) c[j] = static_cast<float>(totals[j]);
  }
}

/// `multiply`, in parts if its sums would be too long for f32.
template <class T, ProductFunction multiply, Index part_depth>
ProductLoop precise(const ProductLayout& layout, Index scratch_bytes = 0) {
  if constexpr (std::same_as<T, float>) {
    if (layout.depth > part_depth)
      return {multiply_in_parts<multiply, part_depth>, bytes_of_totals(layout) + scratch_bytes};
  }
  return {multiply, scratch_bytes};
}

template <class T, Summand summand>
ProductLoop choose_loop(const ProductLayout& layout) {
  if (layout.depth == 0) return {fill_with_zeros<T>};
  if constexpr (summand != Summand::weighted_difference) {
    if (layout.by_dots) {
      return layout.columns == 1
                 ? precise<T, multiply_one_column<T, summand>, depth_of_dots>(layout)
                 : precise<T, multiply_few_rows<T, summand>, depth_of_dots>(layout);
    }
    if (layout.columns == 1 && layout.a_row_step == 1)
      return precise<T, multiply_swapped<T, summand>, depth_of_panels>(layout);
  }
  if (!layout.b_transposed && layout.columns <= panel_columns<T> &&
      layout.depth <= panel_depth_for(layout))
    return {multiply_small<T, summand>};
  return precise<T, multiply_blocks<T, summand>, depth_of_panels>(
      layout, packed_b_bytes + (packs_a<T>(layout) ? packed_a_bytes : 0));
}

ProductLoop choose_product(const ProductLayout& layout, Summand summand, DType dtype) {
  return dispatch_float(dtype, [&]<class T>(T) {
    using enum Summand;
    switch (summand) {
      case product: return choose_loop<T, product>(layout);
      case squared_difference: return choose_loop<T, squared_difference>(layout);
      default: return choose_loop<T, weighted_difference>(layout);
    }
  });
}

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

HWY_EXPORT(choose_product);

ProductLoop product_loop(const ProductLayout& layout, Summand summand, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(choose_product)(layout, summand, dtype);
}

}  // namespace weft
#endif
