#pragma once

#include <weft/graph/shape.hpp>

namespace weft::codegen {

/// What the passes before the assembler know of a processor. None of it changes a bit.
struct Target {
  Index vector_bytes = 0;
  // Times are counted in instructions issued.
  Index latency = 0;
  Index latency_of_dividing = 0;
  /// The divider takes one instruction at a time, for this long.
  Index turn_at_the_divider = 0;
};

}  // namespace weft::codegen
