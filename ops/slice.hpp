#pragma once

#include <weft/graph/value.hpp>

#include <vector>

namespace weft {

/// The positions from `first` up to but not including `last`. Negative ones count from the end.
/// Along a symbolic axis, feeds that are too short for the range are an error.
Value slice(const Traced& x, Axis axis, Index first, Index last);
/// Adds zeros at both ends of an axis.
Value pad(const Traced& x, Axis axis, Index before, Index after);
/// Joins values along an axis. Their other sizes must be equal.
Value concatenate(const std::vector<Value>& parts, Axis axis = 0,
                  std::source_location place = WEFT_HERE);

/// Joins values of one shape along a new axis.
Value stack(const std::vector<Value>& parts, Axis axis = 0, std::source_location place = WEFT_HERE);
/// The reverse: one Value, without that axis, for each position along it. The axis must have a
/// fixed size.
std::vector<Value> unstack(const Traced& x, Axis axis = 0);

}  // namespace weft
