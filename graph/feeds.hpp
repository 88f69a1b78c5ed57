#pragma once

#include <weft/graph/sizes.hpp>
#include <weft/graph/value.hpp>

#include <vector>

namespace weft {

/// The symbols whose values can be read from the feeds of these inputs.
std::vector<Index> symbols_given_by(const std::vector<Value>& inputs);

/// Checks tensors against the inputs that they feed, and returns the sizes that they give.
Sizes check_feeds(const std::vector<Value>& inputs, const std::vector<Tensor>& feeds);

}  // namespace weft
