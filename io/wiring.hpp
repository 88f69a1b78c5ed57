#pragma once

#include <weft/graph/graph.hpp>

#include <string>

namespace weft {

// Unnamed layers are numbered as they are made: "dense", "dense_2". That order changes if lines are
// moved, and within one expression it is up to the compiler, so names alone could load the weights
// into the wrong layers. A wiring records where in the graph each numbered layer is used.

/// Hashes, as text. It is empty if no parameter is numbered.
std::string wiring_of(const Graph& graph);

/// Throws if the graph computes something that the saved one did, but from other numbered layers.
void require_wiring(const Graph& graph, const std::string& saved);

}  // namespace weft
