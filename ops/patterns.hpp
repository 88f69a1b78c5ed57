#pragma once

// Ways to recognise the results of built-in ops, for the transforms that treat them specially.

#include <weft/graph/kernels/convolution.hpp>
#include <weft/graph/value.hpp>

#include <optional>

namespace weft {

/// What `x` is the identity of, or else `x`.
Value before_identity(Value x);

/// Whether each element of `x` is certain to be 0 or 1, as those of a comparison are.
bool is_truth(const Value& x, int depth = 6);

/// What `x` is a broadcast of, or else `x`.
Value before_broadcast(const Value& x);

/// If `x` swaps the last two axes of another Value, that Value; or else an empty one.
Value before_matrix_transpose(Value x);

/// If `product` reads its second input transposed, and would gain from not having to: the same
/// product of `inputs`, with the transpose as a node of its own. Or else an empty Value.
Value with_weights_transposed_first(const Value& product, const std::vector<Value>& inputs);

/// Whether `x` is a product that sums over all but the last axis of both inputs, as the gradient of
/// a weight is.
bool is_sum_of_outer_products(const Value& x);

/// For a convolution in any form, how its windows lie down and across.
std::array<WindowAxis, 2> windows_of(const Value& convolution);

/// For a softmax or one of its relatives, the axis that it works along, counted from the end.
int axis_of_normalization(const Value& x);

/// If `indices` comes from `argmax` or `argmin`, the number of positions that it chose among.
std::optional<Index> positions_among(const Value& indices);

/// The sum of results of `pad` that have one shape. Those that do not overlap are joined instead,
/// so that their zeros are never made.
Value add_pads(std::vector<Value> terms);

/// The sum of gradients of `gather` by one table. Those with indices of one shape are scattered
/// together.
Value add_scatters(std::vector<Value> terms);

}  // namespace weft
