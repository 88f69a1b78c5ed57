#pragma once

// What a computation must meet before it is compiled.

#include <weft/graph/computation.hpp>

namespace weft {

/// The parts as a computation of their graph.
Computation make_computation(const std::vector<Value>& inputs, const std::vector<Value>& outputs,
                             const Updates& updates);

/// Throws unless the parts fit together.
void check(const Computation& computation);
/// The same for updates alone.
void check_updates(const Graph& graph, const Updates& updates);

}  // namespace weft
