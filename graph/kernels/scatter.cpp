#include <weft/graph/kernels/scatter.hpp>

#include <numeric>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weft/graph/kernels/scatter.cpp"
#include <hwy/foreach_target.h>
// Read once for each target, so after foreach_target.h.
#include <weft/graph/kernels/simd.hpp>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

// In f32, a row of the table takes `longest_chain` terms, and is then carried into a total in
// double.

struct Tally {
  std::int32_t terms = 0;
  /// Which of the totals is this row's, if it has one yet.
  std::int32_t total = -1;
};

/// Goes through the vectors of rows of one width.
template <class T>
class RowVectors {
 public:
  HWY_INLINE explicit RowVectors(Index width)
      : whole_((width - 1) / lanes<T> * lanes<T>), last_(width - whole_) {}

  HWY_INLINE void copy(const T* from, T* to) const {
    for (Index j = 0; j < whole_; j += lanes<T>) store(load(from + j), to + j);
    last_.store(last_.load(from + whole_), to + whole_);
  }
  HWY_INLINE void add(const T* from, T* to) const {
    for (Index j = 0; j < whole_; j += lanes<T>) store(load(to + j) + load(from + j), to + j);
    last_.store(last_.load(to + whole_) + last_.load(from + whole_), to + whole_);
  }

 private:
  Index whole_;
  Part<T> last_;
};

template <class T>
void gather_rows(const ScatterLayout& layout, const void* table, const std::int32_t* indices,
                 void* rows) {
  const auto [table_rows, width, count] = layout;
  const T* from = static_cast<const T*>(table);
  T* to = static_cast<T*>(rows);
  if (width == 1) {
    for (Index i = 0; i < count; ++i) to[i] = from[indices[i]];
    return;
  }
  const RowVectors<T> vectors(width);
  for (Index i = 0; i < count; ++i) vectors.copy(from + indices[i] * width, to + i * width);
}

template <class T>
void reverse_rows(const ScatterLayout& layout, const void* table, void* rows) {
  const auto [table_rows, width, count] = layout;
  const T* end = static_cast<const T*>(table) + count * width;
  T* to = static_cast<T*>(rows);
  Index i = 0;
  for (; width == 1 && i + lanes<T> <= count; i += lanes<T>)
    store(hn::Reverse(Tag<T>(), load(end - count + i)), to + count - i - lanes<T>);
  for (; width == 1 && i < count; ++i) to[count - 1 - i] = end[i - count];
  const RowVectors<T> vectors(width);
  for (; i < count; ++i) vectors.copy(end - (i + 1) * width, to + i * width);
}

/// A vector that overlaps one just stored would wait for it, so narrow rows go by elements.
template <class T>
HWY_INLINE void add_row(const RowVectors<T>& vectors, const T* row, Index width, T* to) {
  if (width > 3) return vectors.add(row, to);
  to[0] += row[0];
  if (width > 1) to[1] += row[1];
  if (width > 2) to[2] += row[2];
}

template <class T>
void add_run(const void* from, Index count, void* to) {
  add_row(RowVectors<T>(count), static_cast<const T*>(from), count, static_cast<T*>(to));
}

template <class T>
void add_plainly(const ScatterLayout& layout, const void* rows, const std::int32_t* indices,
                 void* table, std::byte* /*scratch*/) {
  const auto [table_rows, width, count] = layout;
  const RowVectors<T> vectors(width);
  for (Index i = 0; i < count; ++i)
    add_row(vectors, static_cast<const T*>(rows) + i * width, width,
            static_cast<T*>(table) + indices[i] * width);
}

/// It touches only the tallies of rows that are named, so a large table costs nothing.
void add_in_blocks(const ScatterLayout& layout, const void* rows, const std::int32_t* indices,
                   void* table, std::byte* scratch) {
  const auto [table_rows, width, row_count] = layout;
  if (row_count <= longest_chain) return add_plainly<float>(layout, rows, indices, table, scratch);
  const RowVectors<float> vectors(width);
  auto* tallies = reinterpret_cast<Tally*>(scratch);
  auto* totals = reinterpret_cast<double*>(tallies + table_rows);
  auto* owners = reinterpret_cast<std::int32_t*>(
      totals + std::min(table_rows, row_count / longest_chain) * width);
  for (Index i = 0; i < row_count; ++i) tallies[indices[i]] = {};

  std::int32_t count = 0;
  for (Index i = 0; i < row_count; ++i) {
    float* sum = static_cast<float*>(table) + indices[i] * width;
    add_row(vectors, static_cast<const float*>(rows) + i * width, width, sum);
    Tally& tally = tallies[indices[i]];
    if (++tally.terms < longest_chain) continue;
    tally.terms = 0;
    if (tally.total < 0) {
      owners[count] = indices[i];
      tally.total = count++;
      std::fill_n(totals + tally.total * width, width, 0.0);
    }
    double* total = totals + tally.total * width;
    for (Index j = 0; j < width; ++j) total[j] += std::exchange(sum[j], 0.0F);
  }
  for (Index i = 0; i < count; ++i) {
    float* sum = static_cast<float*>(table) + owners[i] * width;
    for (Index j = 0; j < width; ++j) sum[j] = static_cast<float>(totals[i * width + j] + sum[j]);
  }
}

/// The sum of the first `columns` of the rows at some places of the order, in registers.
template <class T, Index vectors = 4>
HWY_INLINE void sum_rows(const T* rows, Index width, Index columns, const RowGroups& groups,
                         Index first, Index last, T* to) {
  if constexpr (vectors > 1) {
    if (columns <= (vectors - 1) * lanes<T>)
      return sum_rows<T, vectors - 1>(rows, width, columns, groups, first, last, to);
  }
  constexpr Index whole = (vectors - 1) * lanes<T>;
  const Part<T> rest(columns - whole);
  Vectors<T, vectors> sums;
  WEFT_UNROLL for (Index j = 0; j < vectors; ++j) sums[j] = splat(T{0});
  for (Index k = first; k < last; ++k) {
    const Index own = groups.order[k];
    const T* row = rows + (groups.sources != nullptr ? groups.sources[own] : own) * width;
    WEFT_UNROLL for (Index j = 0; j + 1 < vectors; ++j) sums[j] =
        sums[j] + load(row + j * lanes<T>);
    sums[vectors - 1] = sums[vectors - 1] + rest.load(row + whole);
  }
  WEFT_UNROLL for (Index j = 0; j + 1 < vectors; ++j) store(sums[j], to + j * lanes<T>);
  rest.store(sums[vectors - 1], to + whole);
}

template <class T>
void sum_groups(const ScatterLayout& layout, const void* rows, const RowGroups& given, void* table,
                double* totals) {
  const auto [table_rows, width, count] = layout;
  const RowGroups groups = given;
  T* to = static_cast<T*>(table);
  for (Index i = 0; i < table_rows; ++i, to += width) {
    const Index end = groups.starts[i + 1];
    const bool is_long = std::same_as<T, float> && end - groups.starts[i] > longest_chain;
    if (is_long) std::fill_n(totals, width, 0.0);
    Index first = groups.starts[i];
    do {
      const Index last = is_long ? std::min(first + longest_chain, end) : end;
      for (Index j = 0; j < width; j += 4 * lanes<T>)
        sum_rows(static_cast<const T*>(rows) + j, width, width - j, groups, first, last, to + j);
      for (Index j = 0; is_long && j < width; ++j) to[j] = static_cast<T>(totals[j] += to[j]);
      first = last;
    } while (first < end);
  }
}

/// Without a branch, its loop runs on vectors.
bool copy_if_in_range(const std::int32_t* from, Index count, std::int32_t last, std::int32_t* to) {
  std::uint32_t signs = 0;
  for (Index i = 0; i < count; ++i) {
    const auto index = static_cast<std::uint32_t>(to[i] = from[i]);
    signs |= index | (last - index);
  }
  return signs >> 31U == 0;
}

IndexCheck choose_index_check() { return copy_if_in_range; }

RowLoops choose_row_loops(DType dtype) {
  if (dtype == DType::i32)
    return {gather_rows<std::int32_t>, reverse_rows<std::int32_t>, nullptr, nullptr, nullptr};
  if (dtype == DType::f32)
    return {gather_rows<float>, reverse_rows<float>, add_in_blocks, sum_groups<float>,
            add_run<float>};
  return {gather_rows<double>, reverse_rows<double>, add_plainly<double>, sum_groups<double>,
          add_run<double>};
}

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

HWY_EXPORT(choose_index_check);
HWY_EXPORT(choose_row_loops);

IndexCheck index_check() { return HWY_DYNAMIC_DISPATCH(choose_index_check)(); }

RowLoops row_loops(DType dtype) { return HWY_DYNAMIC_DISPATCH(choose_row_loops)(dtype); }

Index ScatterLayout::scratch_bytes(DType dtype) const {
  if (dtype == DType::f64 || rows <= longest_chain) return 0;
  // A tally for each row of the table, and a total and its owner for each that can fill a block.
  return table_rows * 8 + std::min(table_rows, rows / longest_chain) * (width * 8 + 4);
}

RowGroups group_rows(const std::int32_t* indices, Index rows, Index table_rows, std::int32_t* to) {
  std::int32_t* order = to + table_rows + 1;
  std::fill(to, order, 0);
  for (Index i = 0; i < rows; ++i) ++to[indices[i]];
  std::partial_sum(to, order, to);
  for (Index i = rows - 1; i >= 0; --i) order[--to[indices[i]]] = static_cast<std::int32_t>(i);
  return {to, order};
}

}  // namespace weft
#endif
