#pragma once

#include <weft/graph/program.hpp>
#include <weft/models/svm/kernels.hpp>

#include <span>

namespace weft {

/// Rows of a kernel matrix, computed by a graph program and kept while there is room.
class KernelRows {
 public:
  /// A block of rows costs little more than one, since most of the time goes to reading the points.
  static constexpr Index block = 24;

  /// `shares_threads` lets one block be split among threads.
  KernelRows(const SvmKernel& kernel, const Tensor& points, Index cache_bytes, bool shares_threads);

  [[nodiscard]] bool has(std::int32_t row) const { return slot_of_[row] >= 0; }
  /// A row that it has. It stays valid through the next `compute`.
  const float* operator[](std::int32_t row);
  /// Computes up to a block of rows that it lacks, in place of those that were used longest ago.
  void compute(std::span<const std::int32_t> rows);

 private:
  struct Slot {
    std::vector<float> values;
    std::int32_t row = -1;
    Index last_use = 0;
  };

  Slot& free_slot();

  Tensor numbers_;
  Runner runner_;
  std::size_t capacity_;
  std::vector<Slot> slots_;
  std::vector<std::int32_t> slot_of_;
  Index clock_ = 0;
};

/// K(x, x) for each row.
std::vector<double> kernel_diagonal(const SvmKernel& kernel, const Tensor& points);

/// Applies a kernel, and checks the type of what it gives.
Value kernel_matrix(const SvmKernel& kernel, const Value& x, const Value& z);

}  // namespace weft
