#pragma once

// The order in which sums are taken. It follows from shapes alone, and every back end keeps to it,
// so results have the same bits whatever the width of the vectors.
//
// A sum along a row has `ways` partial sums, and term i goes to partial sum i mod ways. The upper
// half of those is then added to the lower, again and again. Adding 0 last makes -0 into 0, so a
// back end may pad a row with zeros or not. A sum down columns is one chain from 0 for each column.
// Either sum is taken in blocks if it is long, and the blocks are added up in double.

#include <weft/graph/type.hpp>

namespace weft {

/// As many as there are lanes in the widest vector.
constexpr Index ways_of(DType dtype) { return 64 / element_bytes(dtype); }

/// The most terms that one partial sum takes in a block.
inline constexpr Index longest_chain = 32;

/// Rows up to this long may leave lanes idle, so their columns are summed as if they were rows, and
/// generated code may take them apart.
inline constexpr Index most_narrow_columns = 16;

}  // namespace weft
