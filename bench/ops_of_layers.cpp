#include "ops.hpp"

namespace weft::bench {

TimedOps timed_layers() { return {}; }

}  // namespace weft::bench
