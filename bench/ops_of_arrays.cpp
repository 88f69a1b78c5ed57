#include "ops.hpp"

namespace weft::bench {

TimedOps timed_arrays() { return {}; }

}  // namespace weft::bench
