#pragma once

#include <weft/autodiff/check/report.hpp>

#include <optional>

namespace weft {

/// A gradient can be right as a formula and still cancel or overflow in f32. This computes it in
/// the graph's own types and in double, and gives a finding if they are far apart.
std::optional<Finding> check_precision(const Value& loss, const Value& x, const Value& gradient,
                                       const Feeds& feeds, const CheckOptions& options);

}  // namespace weft
