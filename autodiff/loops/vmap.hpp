#pragma once

#include <weft/graph/op.hpp>

#include <functional>

namespace weft {

/// Applies `function` to one row of each input, and stacks its results for all rows along a new
/// first axis. It is called once, and may use any Value of the graph, or take a gradient by one.
/// Its random ops draw anew for each row.
Value vmap(const std::function<Value(const Inputs& row)>& function, const Inputs& inputs,
           std::source_location place = WEFT_HERE);
/// The same for a function with several results.
Inputs vmap(const std::function<Inputs(const Inputs& row)>& function, const Inputs& inputs,
            std::source_location place = WEFT_HERE);

}  // namespace weft
