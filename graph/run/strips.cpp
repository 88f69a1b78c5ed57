#include <weft/graph/memory.hpp>
#include <weft/graph/run/interpreter.hpp>
#include <weft/graph/run/strips.hpp>

#include <algorithm>
#include <bit>

namespace weft {
namespace {

/// Bounds the totals that a sum keeps, and so the threads that can share it.
constexpr Index max_chunks = 64;
/// A block whose op states no size takes this many nanoseconds, or has this many rows.
constexpr double cost_of_a_block = 2000;
constexpr double rows_of_a_block = 256;

Index power_of_two_above(Index count) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(std::max<Index>(count, 1))));
}

/// A sum's result for one block, in the scratch, and where it then goes.
struct BlockSum {
  Index slot;
  Index offset;
  Index size;
  Index chunk_rows;
  AccumulateFunction accumulate;

  void add(Operands at, Index row) const {
    double* totals = static_cast<double*>(at.pointers[slot]) + row / chunk_rows * size;
    if (row % chunk_rows == 0) std::fill_n(totals, size, 0.0);
    accumulate(at.scratch + offset, size, totals);
  }
};

}  // namespace

std::optional<Blocks> blocks_of(const Op& op, const Signature& whole, const Split& split) {
  const auto rows_of = [&](std::size_t input) {
    const bool has_rows = input < whole.inputs.size() && whole.inputs[input].shape.rank() > 0;
    return has_rows ? whole.inputs[input].shape[0] : 0;
  };
  if (split.kind != Split::Kind::sum_of_rows || split.cut.empty() ||
      !is_float(whole.output.dtype) || !whole.further_outputs.empty())
    return std::nullopt;
  const Index rows = rows_of(split.cut[0]);
  const double by_cost =
      cost_of_a_block * static_cast<double>(rows) / std::max(op.cost(whole), 1.0);
  const Index block_rows = power_of_two_above(
      split.preferred_rows > 1 ? std::min(split.preferred_rows, rows)
                               : static_cast<Index>(std::min(rows_of_a_block, by_cost)));
  if (rows <= block_rows ||
      std::ranges::any_of(split.cut, [&](std::size_t i) { return rows_of(i) != rows; }))
    return std::nullopt;
  const Index chunk_rows = std::max(block_rows, power_of_two_above(divide_up(rows, max_chunks)));
  return Blocks{block_rows, chunk_rows, divide_up(rows, chunk_rows)};
}

Signature signature_of_tile(Signature whole, const Split& split, Index rows) {
  const auto cut = [&](Type& type) {
    whole.whole_rows = std::max(whole.whole_rows, type.shape[0]);
    type.shape = type.shape.with(0, rows);
  };
  for (const std::size_t input : split.cut) cut(whole.inputs[input]);
  if (split.kind == Split::Kind::rows) {
    cut(whole.output);
    std::ranges::for_each(whole.further_outputs, cut);
  }
  return whole;
}

Compiled in_strips(Index rows, Index strip_rows, const std::vector<StripOperand>& operands,
                   const std::function<Compiled(Index rows)>& make) {
  const auto is_sum = [](const StripOperand& operand) { return operand.sum.has_value(); };
  if (rows <= strip_rows && std::ranges::none_of(operands, is_sum)) return make(rows);
  const Compiled full = rows >= strip_rows ? make(strip_rows) : Compiled();
  const Compiled last = rows % strip_rows > 0 ? make(rows % strip_rows) : Compiled();

  // The scratch holds a strip's pointers, then its sums, and then the kernel's own.
  const Index lowest = std::ranges::min(operands, {}, &StripOperand::slot).slot;
  Index own_bytes = round_up(std::ssize(operands) * Index{sizeof(void*)}, alignment);
  std::vector<Index> row_bytes(operands.size());
  std::vector<BlockSum> sums;
  for (const auto& [slot, bytes, sum] : operands) {
    row_bytes[slot - lowest] = bytes;
    if (!sum) continue;
    const auto& [type, blocks] = *sum;
    sums.push_back(
        {slot, own_bytes, type.shape.size(), blocks.chunk_rows, accumulate_function(type.dtype)});
    own_bytes += round_up(type.bytes(), alignment);
  }
  const auto kernel = [=, full_strip = full.kernel, last_strip = last.kernel](Operands at) {
    auto** pointers = reinterpret_cast<void**>(at.scratch);
    for (Index row = 0; row < rows; row += strip_rows) {
      for (Index i = 0; i < std::ssize(row_bytes); ++i)
        pointers[i] = static_cast<std::byte*>(at.pointers[lowest + i]) + row * row_bytes[i];
      for (const BlockSum& sum : sums) pointers[sum.slot - lowest] = at.scratch + sum.offset;
      (row + strip_rows <= rows ? full_strip : last_strip)(
          {pointers - lowest, at.first_row + row, at.scratch + own_bytes});
      for (const BlockSum& sum : sums) sum.add(at, at.first_row + row);
    }
  };
  return {kernel, own_bytes + std::max(full.scratch_bytes, last.scratch_bytes)};
}

Compiled bind_kernel(const Value& node, const Signature& signature) {
  try {
    return {node.op()->kernel(signature), node.op()->scratch_bytes(signature)};
  } catch (...) {
    rethrow_at(node);
  }
}

Compiled partial_sum_kernel(const Value& node, const Signature& whole, const Blocks& blocks,
                            Index rows) {
  const Split split = node.op()->split(whole);
  std::vector<StripOperand> operands{{.sum = {{whole.output, blocks}}}};
  for (std::size_t i = 0; i < whole.inputs.size(); ++i)
    operands.push_back({expression::slot_of_input(i)});
  for (const std::size_t i : split.cut) operands[i + 1].row_bytes = whole.inputs[i].row_bytes();
  return in_strips(rows, blocks.block_rows, operands, [&](Index block_rows) {
    return bind_kernel(node, signature_of_tile(whole, split, block_rows));
  });
}

Kernel total_kernel(const Type& sum, const Blocks& blocks) {
  return dispatch_float(sum.dtype, [&]<class T>(T) -> Kernel {
    return [size = sum.shape.size(), chunks = blocks.chunks](Operands at) {
      const auto* totals = at.input<double>(0);
      // Some columns at a time, so that the loops run along memory.
      std::array<double, 64> columns{};
      for (Index first = 0; first < size; first += std::ssize(columns)) {
        const Index count = std::min(std::ssize(columns), size - first);
        std::copy_n(totals + first, count, columns.begin());
        for (Index chunk = 1; chunk < chunks; ++chunk) {
          for (Index i = 0; i < count; ++i) columns[i] += totals[chunk * size + first + i];
        }
        for (Index i = 0; i < count; ++i) at.output<T>()[first + i] = static_cast<T>(columns[i]);
      }
    };
  });
}

Compiled whole_kernel(const Value& node, const Signature& signature) {
  const Split split = node.op()->split(signature);
  const std::optional<Blocks> blocks = blocks_of(*node.op(), signature, split);
  if (!blocks) return bind_kernel(node, signature);
  const Index rows = signature.inputs[split.cut[0]].shape[0];
  const Compiled partial = partial_sum_kernel(node, signature, *blocks, rows);
  // The scratch holds the pointers for the partial sum, then the totals, and then its own.
  const Index inputs = std::ssize(signature.inputs);
  const Index totals = round_up((inputs + 1) * Index{sizeof(void*)}, alignment);
  const Index own_bytes = totals + round_up(blocks->bytes(signature.output), alignment);
  const auto kernel = [=, add = partial.kernel,
                       total = total_kernel(signature.output, *blocks)](Operands at) {
    auto** pointers = reinterpret_cast<void**>(at.scratch);
    pointers[0] = at.scratch + totals;
    std::copy_n(at.pointers + 1, inputs, pointers + 1);
    add({pointers, 0, at.scratch + own_bytes});
    const std::array<void*, 2> result_and_totals{at.pointers[0], pointers[0]};
    total({result_and_totals.data(), 0});
  };
  return {kernel, own_bytes + partial.scratch_bytes};
}

}  // namespace weft
