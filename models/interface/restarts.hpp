#pragma once

#include <weft/models/interface/learner.hpp>

namespace weft {

struct Attempt {
  Tensors tensors;
  Summary summary;
  /// The higher, the better.
  double merit = 0;
  Notices notices{};
};

/// Trains `count` times in parallel, each with a seed of its own, and keeps the best. The others'
/// state is saved too, so that all can be resumed.
Learned best_of_restarts(Index count, const Training& training,
                         const std::function<Attempt(const Training&)>& attempt);

}  // namespace weft
