#include "ops.hpp"

namespace weft::bench {

TimedOps timed_functions() {
  return {{"erf", [](Draw& draw) { return std::vector{draw.uniform(draw.matrix())}; },
           [](const Inputs& x) { return erf(x[0]); }}};
}

}  // namespace weft::bench
