#pragma once

#include <weft/graph/computation.hpp>

namespace weft::compiler {

// The passes from graph to graph, in the order that they run. Each drops dead nodes as it copies.

/// Gives `batch` and the training flag their values.
Computation specialize(const Computation& computation, Index rows, bool training);

/// Applies the ops' own simplifications, folds constants and merges equal nodes.
Computation simplify(Computation computation, Index rows);

/// Lets each op take over the work of inputs that only it reads.
Computation fuse(const Computation& computation, Index rows);

/// Combines each result over rows with those of the graph's other ranks.
Computation distribute(const Computation& computation);

/// Puts a check for NaN after every float node.
Computation watch_for_nan(const Computation& computation);

}  // namespace weft::compiler
