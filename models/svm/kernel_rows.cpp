#include <weft/io/text/option_names.hpp>
#include <weft/models/svm/kernel_rows.hpp>
#include <weft/ops/ops.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

Program block_program(const SvmKernel& kernel, const Tensor& points, bool shares_threads) {
  Graph graph;
  const Value numbers = graph.input("rows", {KernelRows::block}, DType::i32);
  const Value all = graph.input("points", points.shape());
  return compile({numbers, all}, {kernel_matrix(kernel, gather(all, numbers), all)}, {},
                 {.tile = shares_threads});
}

}  // namespace

KernelRows::KernelRows(const SvmKernel& kernel, const Tensor& points, Index cache_bytes,
                       bool shares_threads)
    : numbers_(Tensor::zeros({block}, DType::i32)),
      runner_(block_program(kernel, points, shares_threads).bind({numbers_, points})),
      capacity_(std::max(cache_bytes / (points.shape()[0] * Index{sizeof(float)}), 2 * block)),
      slot_of_(points.shape()[0], -1) {}

const float* KernelRows::operator[](std::int32_t row) {
  Slot& slot = slots_[slot_of_[row]];
  slot.last_use = ++clock_;
  return slot.values.data();
}

KernelRows::Slot& KernelRows::free_slot() {
  if (slots_.size() < capacity_) return slots_.emplace_back();
  Slot& oldest = *std::ranges::min_element(slots_, {}, &Slot::last_use);
  slot_of_[oldest.row] = -1;
  return oldest;
}

void KernelRows::compute(std::span<const std::int32_t> rows) {
  std::ranges::copy(rows, numbers_.elements<std::int32_t>().begin());
  runner_.run();
  std::span<const float> results = runner_.outputs()[0].elements<float>();
  for (const std::int32_t row : rows) {
    Slot& slot = free_slot();
    slot.values.assign(results.begin(), results.begin() + std::ssize(slot_of_));
    slot.row = row;
    slot.last_use = ++clock_;
    slot_of_[row] = static_cast<std::int32_t>(&slot - slots_.data());
    results = results.subspan(slot_of_.size());
  }
}

std::vector<double> kernel_diagonal(const SvmKernel& kernel, const Tensor& points) {
  Graph graph;
  const Value x = graph.input("x", points.shape().with(0, batch));
  const Program program = compile({x}, {kernel_matrix(kernel, x, x)});
  std::vector<double> diagonal;
  for (Index first = 0; first < points.shape()[0]; first += 16) {
    const Index count = std::min<Index>(16, points.shape()[0] - first);
    const Tensor square = program({points.rows(first, first + count)})[0];
    for (Index i = 0; i < count; ++i) diagonal.push_back(square.at(i * count + i));
  }
  if (!std::ranges::all_of(diagonal, [](double k) { return std::isfinite(k); })) {
    fail("svm: the kernel overflows; scale the inputs, or lower {} or {}", option("gamma"),
         option("degree"));
  }
  return diagonal;
}

}  // namespace weft
