#pragma once

#include <weft/graph/graph.hpp>

namespace weft {

// An element is a hash of the graph's seed, the node, the step and its position, so it is the same
// at any thread count. The step is a variable that each run of a program that trains advances.

/// Uniform on [0, 1).
Value random_uniform(Graph graph, const Shape& shape);
/// Standard normal.
Value random_normal(Graph graph, const Shape& shape);

}  // namespace weft
