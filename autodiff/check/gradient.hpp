#pragma once

#include <weft/autodiff/check/report.hpp>

namespace weft {

/// Holds the gradients of the scalar `loss` by each of `xs` against finite differences, in double,
/// at the variables' current values. An x may be any float node. No variable changes, and the
/// results of `stop_gradient` are held fixed. On an f32 graph, a gradient that is far from its
/// value in double is wrong too.
Report check_gradient(const Traced& loss, const std::vector<Value>& xs, const Feeds& feeds = {},
                      const CheckOptions& options = {});

}  // namespace weft
