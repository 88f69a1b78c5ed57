#pragma once

#include <weft/graph/graph.hpp>

namespace weft {

/// 0, 1, ..., `stop` - 1, in i32. `stop` may be symbolic.
Value arange(Graph graph, Index stop, std::source_location place = WEFT_HERE);
/// From `start` up to but not including `stop`, `step` apart.
Value arange(Graph graph, Index start, Index stop, Index step = 1,
             std::source_location place = WEFT_HERE);

/// The positions along an axis, from last to first.
Value flip(const Traced& x, Axis axis);
/// Moves each position `shift` places up an axis; those that pass one end come in at the other.
/// Along a symbolic axis, feeds that are shorter than the shift are an error.
Value roll(const Traced& x, Index shift, Axis axis);
/// `x` repeated whole, so many times along each of its last axes.
Value tile(const Traced& x, const Shape& repeats);

/// Each matrix, with zeros above a diagonal. The main one is 0, and those above it are positive.
Value tril(const Traced& x, Index diagonal = 0);
/// The same with zeros below that diagonal.
Value triu(const Traced& x, Index diagonal = 0);

}  // namespace weft
