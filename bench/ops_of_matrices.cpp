#include "ops.hpp"

namespace weft::bench {

TimedOps timed_matrices() { return {}; }

}  // namespace weft::bench
