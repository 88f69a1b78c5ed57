#pragma once

#include <weft/graph/program.hpp>

namespace weft {

/// For programs that must all see one and the same function, as those of a line search do.
inline constexpr CompileOptions as_a_function{
    .training = false, .repeatable = true, .standing_updates = false};

}  // namespace weft
