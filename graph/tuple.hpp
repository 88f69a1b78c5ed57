#pragma once

// A TupleOp's node stands for all of its outputs, and has the type of the first. Each output is a
// Part of that node, so that a Value is always one tensor.

#include <weft/graph/node.hpp>

namespace weft {

/// Which output of its one input a node is, if it is a Part.
std::optional<std::size_t> part_number(const Value& node);

/// A Part for each output of a TupleOp's node.
std::vector<Value> parts_of(const Value& tuple);

inline bool is_tuple(const Value& node) {
  return node.op() != nullptr && node.op()->as_tuple() != nullptr;
}

}  // namespace weft
