#pragma once

#include <weft/graph/graph.hpp>

namespace weft {

/// Uniform on [0, 1), and new at each call of a program. An element is a hash of the graph's seed,
/// the node, the count of its draws and the element's position, so it is the same at any thread
/// count.
Value random_uniform(Graph graph, const Shape& shape, std::source_location place = WEFT_HERE);
/// The same for the standard normal distribution.
Value random_normal(Graph graph, const Shape& shape, std::source_location place = WEFT_HERE);

}  // namespace weft
