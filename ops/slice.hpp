#pragma once

#include <weft/graph/value.hpp>

#include <vector>

namespace weft {

// The axis of these ops must have a fixed size: it cannot be `batch`.

/// The positions from `first` up to but not including `last`. Negative ones count from the end.
Value slice(const Value& x, Axis axis, Index first, Index last);
/// Adds zeros at both ends of an axis.
Value pad(const Value& x, Axis axis, Index before, Index after);
Value concatenate(const std::vector<Value>& parts, Axis axis = 0);

/// Joins values of one shape along a new axis.
Value stack(const std::vector<Value>& parts, Axis axis = 0);
/// The reverse: one Value, without that axis, for each position along it.
std::vector<Value> unstack(const Value& x, Axis axis = 0);

bool is_pad(const Value& x);
/// The sum of results of `pad` that have one shape. Those that do not overlap are joined instead,
/// so that their zeros are never made.
Value add_pads(std::vector<Value> terms);

}  // namespace weft
