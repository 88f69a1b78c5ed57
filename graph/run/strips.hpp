#pragma once

#include <weft/graph/expression/portable.hpp>
#include <weft/graph/node.hpp>

namespace weft {

using expression::Compiled;

/// How a sum over rows is grouped: the op gives the sum of each block, the blocks of a chunk are
/// added up in double, and then so are the chunks. It follows from the op's own shapes, so no
/// tiling and no neighbour can change a bit. Both sizes are powers of two.
struct Blocks {
  Index block_rows = 0;
  Index chunk_rows = 0;
  Index chunks = 0;

  /// Of the chunks' totals.
  [[nodiscard]] Index bytes(const Type& sum) const { return chunks * sum.shape.size() * 8; }
};

/// Nothing unless the op is a sum over more rows than one block has.
std::optional<Blocks> blocks_of(const Op& op, const Signature& whole, const Split& split);

/// The signature of `rows` of the rows that `split` cuts.
Signature signature_of_tile(Signature whole, const Split& split, Index rows);

/// How a kernel's operand follows it from strip to strip.
struct StripOperand {
  /// Counted from `Operands::pointers`.
  Index slot = 0;
  /// 0 if each strip has all of it.
  Index row_bytes = 0;
  /// For a sum over rows: its type and its grouping. The operand is then the chunks' totals.
  std::optional<std::pair<Type, Blocks>> sum{};
};

/// A kernel that goes through `rows` a strip at a time, with the kernels that `make` gives for a
/// number of rows. With sums, a strip is a block.
Compiled in_strips(Index rows, Index strip_rows, const std::vector<StripOperand>& operands,
                   const std::function<Compiled(Index rows)>& make);

/// The node's own kernel for a signature. An error names the node.
Compiled bind_kernel(const Value& node, const Signature& signature);

/// Adds the node's sum over the `rows` of a tile to the totals of their chunks.
Compiled partial_sum_kernel(const Value& node, const Signature& whole, const Blocks& blocks,
                            Index rows);

/// Adds up the chunks' totals, which are its one input.
Kernel total_kernel(const Type& sum, const Blocks& blocks);

/// The kernel for all of a node at once, with the bits that its tiles would give.
Compiled whole_kernel(const Value& node, const Signature& signature);

}  // namespace weft
