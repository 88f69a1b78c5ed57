#pragma once

// What k-means, maps and LVQ share.

#include <weft/models/interface/learner.hpp>

namespace weft {

/// For each unit, the sum of the rows that it wins, and their number.
struct ClusterSums {
  ClusterSums(const Value& x, const Value& w, const Value& winner);

  Value sums;    ///< [units, features].
  Value counts;  ///< [units, 1].
};

/// sums / counts, but `w` where the count is 0.
Value means_or(const Value& sums, const Value& counts, const Value& w);

/// The prediction, closeness and quantisation error of units at `prototypes`.
Outputs nearest_unit_outputs(const Value& x, const Value& prototypes);

}  // namespace weft
