#pragma once

#include <weft/graph/plan.hpp>
#include <weft/graph/value.hpp>

#include <string>
#include <vector>

namespace weft {

/// The nodes that `values` depend on, in Graphviz's DOT language. Those that only `gradients` need
/// get a colour of their own.
std::string to_dot(const std::vector<Value>& values, const std::vector<Value>& gradients = {});

/// The kernels that run, boxed by stage and by the group that goes through the cache together.
std::string to_dot(const Plan& plan);

}  // namespace weft
