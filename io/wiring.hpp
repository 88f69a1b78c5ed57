#pragma once

#include <weft/graph/graph.hpp>
#include <weft/io/safetensors.hpp>

namespace weft::detail {

// Unnamed layers are numbered as they are made: "dense", "dense_2". That order changes if lines are
// moved, and within one expression it is up to the compiler, so names alone could load the weights
// into the wrong layers. A layer is certain to be the one of its name in a file if no other there
// has its shapes; or no other with its shapes reads the same layers and inputs; or an expression
// that only it could be part of is in both graphs; or all others that it could be are accounted
// for.

/// Adds to a file's metadata how the layers of these variables are wired.
void describe_layers(const Graph& graph, const std::vector<Value>& variables, TensorFile& file);

/// Throws unless each unnamed layer of these variables is certain to be the one of its name in the
/// file.
void require_known_layers(const Graph& graph, const std::vector<Value>& variables,
                          const TensorFile& file);

}  // namespace weft::detail
