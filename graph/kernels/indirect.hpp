#pragma once

// A matrix product whose operands are found through tables, so that windows of an image, or the
// rows that chose one matrix, need not be copied together first.

#include <weft/graph/type.hpp>

#include <algorithm>
#include <span>

namespace weft {

/// In elements: where something lies in A, and where in the other matrix that has it.
struct Offsets {
  Index a = 0;
  Index other = 0;
};

/// C[row.other + j] = sum over the depth of A[row.a + step.a] B[step.other + j], for each row and
/// each j under `columns`. No two rows of C overlap. A sum is a chain for each panel of the depth.
struct IndirectProduct {
  std::span<const Offsets> rows;
  std::span<const Offsets> depth;
  Index columns = 0;
  const void* a = nullptr;
  const void* b = nullptr;
  void* c = nullptr;
  /// Whether the sums are added to what C holds.
  bool adds = false;
  /// Whether A moves along with j too.
  bool is_by_columns = false;
};

using IndirectFunction = void (*)(const IndirectProduct& product);

IndirectFunction indirect_function(DType dtype);

/// A dense C that is the sum of products over a long depth. In f32, it is carried into totals in
/// double now and then.
class LongProduct {
 public:
  /// `totals` has room for `size` doubles.
  LongProduct(DType dtype, void* c, Index size, double* totals)
      : dtype_(dtype), c_(c), size_(size), totals_(totals) {}

  /// Calls `multiply(part of the depth, adds)`, which must write all of C.
  template <class Multiply>
  void add(std::span<const Offsets> depth, const Multiply& multiply) {
    for (std::size_t first = 0; first < depth.size(); first += most_terms) {
      if (terms_ >= most_terms && dtype_ == DType::f32) carry();
      const std::span part = depth.subspan(first, std::min(most_terms, depth.size() - first));
      multiply(part, terms_ > 0);
      terms_ += part.size();
    }
  }
  void finish();

 private:
  static constexpr std::size_t most_terms = 4096;
  void carry();

  DType dtype_;
  void* c_;
  Index size_;
  double* totals_;
  std::size_t terms_ = 0;
  bool has_totals_ = false;
};

}  // namespace weft
