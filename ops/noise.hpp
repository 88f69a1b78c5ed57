#pragma once

#include <weft/graph/graph.hpp>

namespace weft {

// Each call of a program gives new numbers. An element is a hash of the graph's seed, the node, the
// count of its draws and the element's position, so it is the same at any thread count.

/// Uniform on [0, 1).
Value random_uniform(Graph graph, const Shape& shape);
/// Standard normal.
Value random_normal(Graph graph, const Shape& shape);
/// Uniform numbers in the shape of `x`, for noise that only training adds to it. Other programs do
/// not advance their count, and only a copy over another `x` has numbers of its own.
Value training_noise_for(const Value& x);

}  // namespace weft
