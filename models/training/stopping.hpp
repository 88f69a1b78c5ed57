#pragma once

#include <weft/models/training/summary.hpp>

#include <span>

namespace weft {

inline bool is_raised(const InterruptFlag* flag) {
  return flag != nullptr && flag->load(std::memory_order_relaxed);
}

/// Whether each of the last `epochs` values is within `tolerance` of the one before them all,
/// relative to its size.
bool has_levelled(std::span<const double> history, double tolerance, Index epochs = 3);

/// Throws an Error that names the epoch and a remedy unless `loss` is finite.
void require_finite(double loss, Index epoch);

}  // namespace weft
