#include <weft/graph/kernels/scatter.hpp>

#include <algorithm>
#include <utility>

namespace weft {
namespace {

/// In f32, a row of the table takes this many terms, and is then carried into a total in double.
constexpr Index block = 32;

struct Tally {
  std::int32_t terms = 0;
  /// Which of the totals is this row's, if it has one yet.
  std::int32_t total = -1;
};

Index most_totals(const ScatterLayout& layout) {
  return std::min(layout.table_rows, layout.rows / block);
}

template <class T>
void add_row(const T* row, Index width, T* to) {
  for (Index j = 0; j < width; ++j) to[j] += row[j];
}

template <class T>
void add_plainly(const ScatterLayout& layout, const void* rows, const std::int32_t* indices,
                 void* table, std::byte* /*scratch*/) {
  const Index width = layout.width;
  for (Index i = 0; i < layout.rows; ++i)
    add_row(static_cast<const T*>(rows) + i * width, width,
            static_cast<T*>(table) + indices[i] * width);
}

/// It touches only the tallies of rows that are named, so a large table costs nothing.
void add_in_blocks(const ScatterLayout& layout, const void* rows, const std::int32_t* indices,
                   void* table, std::byte* scratch) {
  if (layout.rows <= block) return add_plainly<float>(layout, rows, indices, table, scratch);
  const Index width = layout.width;
  auto* totals = reinterpret_cast<double*>(scratch);
  auto* tallies = reinterpret_cast<Tally*>(totals + most_totals(layout) * width);
  auto* owners = reinterpret_cast<std::int32_t*>(tallies + layout.table_rows);
  for (Index i = 0; i < layout.rows; ++i) tallies[indices[i]] = {};

  std::int32_t count = 0;
  for (Index i = 0; i < layout.rows; ++i) {
    float* sum = static_cast<float*>(table) + indices[i] * width;
    add_row(static_cast<const float*>(rows) + i * width, width, sum);
    Tally& tally = tallies[indices[i]];
    if (++tally.terms < block) continue;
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

}  // namespace

Index ScatterLayout::scratch_bytes(DType dtype) const {
  if (dtype == DType::f64 || rows <= block) return 0;
  return most_totals(*this) * (width * Index{sizeof(double)} + Index{sizeof(std::int32_t)}) +
         table_rows * Index{sizeof(Tally)};
}

ScatterFunction scatter_function(DType dtype) {
  return dtype == DType::f64 ? add_plainly<double> : add_in_blocks;
}

}  // namespace weft
