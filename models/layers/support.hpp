#pragma once

// What the built-in layers share.

#include <weft/graph/graph.hpp>

namespace weft {

/// `name`, or if it is empty a free one that starts with `kind`.
std::string layer_name(const Graph& graph, const std::string& name, const std::string& kind);

/// The size of the last axis, which a layer needs to be fixed.
Index feature_count(std::string_view layer, const Value& x);

/// `initializer` for the weight of a convolution, whose rows are the inputs at each of `positions`
/// in a window. Each input reaches the outputs at as many positions, which Glorot's rule counts.
Initializer for_window(Initializer initializer, Index positions);

}  // namespace weft
