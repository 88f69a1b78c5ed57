#pragma once

#include <weft/graph/compile/folder.hpp>
#include <weft/graph/computation.hpp>

namespace weft::compiler {

// The passes from graph to graph, in the order that they run. Each drops dead nodes as it copies.
// The first four run once for a program, and the others once for each plan. Each has a file of its
// own, which opens with an example.

/// Puts each op's restatement in its place: log(sigmoid(x)) becomes -softplus(-x).
Computation restate(const Computation& computation);

/// Replaces each draw count that is not updated by the number of the call.
Computation count_calls(const Computation& computation);

/// Puts each loop into the form that runs, with only the outputs that are used.
Computation expand_loops(const Computation& computation, std::optional<bool> training);

/// Combines each result over rows with those of the graph's other ranks.
Computation distribute(const Computation& computation);

/// Gives the symbols and the training flag their values, and lets ops regroup their sums for those.
Computation specialize(const Computation& computation, const Sizes& sizes,
                       std::optional<bool> training);

/// Puts a check for NaN after every float node.
Computation watch_for_nan(const Computation& computation);

/// Applies the ops' own simplifications, folds constants and merges equal nodes.
Computation simplify(const Computation& computation, Index rows, Folder& folder);

/// Lets a user's op take over the work of inputs that only it reads.
Computation fuse(const Computation& computation, Index rows);

}  // namespace weft::compiler
