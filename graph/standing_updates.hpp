#pragma once

#include <weft/graph/program.hpp>

namespace weft {

/// If a computation has updates, adds those of `Graph::update_when_read` that are due, for the
/// variables that it does not update itself.
Computation with_standing_updates(Computation computation, const CompileOptions& options);

}  // namespace weft
