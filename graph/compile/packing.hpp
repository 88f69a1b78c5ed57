#pragma once

#include <weft/graph/shape.hpp>

#include <vector>

namespace weft::compiler {

/// Memory that is needed from one time to another, both included.
struct Lease {
  Index bytes = 0;
  std::size_t first = 0;
  std::size_t last = 0;
  /// Receives the lease's offset.
  Index* offset = nullptr;
};

/// Gives each lease an aligned offset, such that those that overlap in time do not overlap in
/// memory. Returns the bytes needed.
Index pack(std::vector<Lease> leases);

}  // namespace weft::compiler
