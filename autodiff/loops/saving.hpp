#pragma once

#include <weft/graph/op.hpp>

namespace weft::detail {

/// Chooses what a gradient loads, among the nodes of a forward step that are `offered`, and leaves
/// the others to be computed again. `forward` are all the nodes of that step, each after its
/// inputs, and `needed` those that the backward step reads.
Inputs worth_saving(const Inputs& forward, const Inputs& offered, const Inputs& needed);

/// A rough time for one op node, in nanoseconds, at sizes that are typical for a step.
double typical_cost(const Value& node);
/// Its bytes at those sizes.
Index typical_bytes(const Value& node);

}  // namespace weft::detail
