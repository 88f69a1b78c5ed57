#pragma once

#include <weft/autodiff/check/report.hpp>

namespace weft {

/// Whether one step of `updates`, taken in double on a copy of the variables, lowers the scalar
/// `objective`. If not, the report tells a step that is too long from one that points the wrong
/// way.
Report check_descent(const Traced& objective, const Updates& updates, const Feeds& feeds = {},
                     const CheckOptions& options = {});
/// The same for a rule that should raise it.
Report check_ascent(const Traced& objective, const Updates& updates, const Feeds& feeds = {},
                    const CheckOptions& options = {});

}  // namespace weft
