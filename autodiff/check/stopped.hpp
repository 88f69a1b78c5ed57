#pragma once

#include <weft/graph/op.hpp>

namespace weft {

/// Equal values, with no `stop_gradient` inside a loop. Such a loop takes each step twice: once as
/// it is, and once from the `stop_gradient` of its inputs, which is where the stopped values come
/// from. To hold those inputs fixed then holds all the stopped values of all steps.
Inputs with_loops_stopped_apart(const Inputs& values);

}  // namespace weft
