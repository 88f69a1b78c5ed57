#pragma once

// What the ops that pick among the rows of a table share.

#include <weft/graph/op.hpp>

namespace weft {

/// The sums of the `rows` that share an index, as a table of `count` rows.
Value sum_by_index(const Value& indices, const Value& rows, Index count);

/// For a `vmap` whose rows each have a table of `count`: whether those can be one table. A rank
/// cannot number the rows, and an i32 cannot number too many.
bool can_join_tables(const Mapping& at, Index count);
/// The indices that one input then has in that table.
Value among_all_tables(const Mapping& at, std::size_t input, Index count);
/// That table, from a stack of them.
Value in_one_table(const Value& tables);

}  // namespace weft
