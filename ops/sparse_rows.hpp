#pragma once

// The gradient of a lookup is a table that is 0 outside a list of rows. These find such tables, and
// work on that list alone.

#include <weft/graph/kernels/reduce.hpp>
#include <weft/graph/op.hpp>

namespace weft {

/// A quick test of whether `update_sparsely` could succeed on a node with this type and these
/// inputs.
bool may_update_sparsely(const Inputs& inputs, const Type& type);

/// If `next` equals a variable in all but a few rows: that variable with those rows set. Or else an
/// empty Value. Sizes must be exact.
Value update_sparsely(const Value& next);

/// The same for the sum or an extreme of all elements of a table that is 0 in all but a few rows.
Value reduce_sparsely(Reduction reduction, const Value& table);

/// If `gradient` comes from lookups: a mask of the rows that it reaches, which broadcasts with it.
/// Or else an empty Value.
Value looked_up_rows(const Value& gradient);

}  // namespace weft
