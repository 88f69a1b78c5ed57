#pragma once

#include <weft/graph/graph.hpp>

namespace weft {

// Indices are i32. One that is out of range is an error when the program runs.

/// The rows of `table` that `indices` name: a result of shape indices + table[1:].
Value gather(const Value& table, const Value& indices);
/// `table` with each of `rows` added to the row that its index names. Repeated indices add up.
Value scatter_add(const Value& table, const Value& indices, const Value& rows);

/// A new last axis of `count` zeros, with a 1 at each index.
Value one_hot(const Value& indices, Index count);
Value one_hot(const Value& indices, Index count, DType dtype);

Value identity_matrix(Graph graph, Index size, DType dtype);

/// `indices`, once it is known that all are from 0 to `count` - 1. The error starts with `user`.
Value checked_indices(std::string user, const Value& indices, Index count);
/// `gather` for a caller that vouches for its indices.
Value unchecked_gather(const Value& table, const Value& indices);

/// Whether `x` is the gradient of a `gather`.
bool is_scatter(const Value& x);
/// The sum of such gradients of one table. Those with indices of one shape are scattered together.
Value add_scatters(std::vector<Value> terms);

}  // namespace weft
