#pragma once

#include <weft/graph/computation.hpp>
#include <weft/graph/node.hpp>

#include <atomic>

namespace weft::detail {

/// What a program does before each of its calls, whichever Runner makes it.
class Calls {
 public:
  explicit Calls(const Computation& computation);

  /// The value of the program's `call` nodes: -1, -2, ..., so that it never repeats the numbers
  /// that training draws at 0, 1, .... Throws if training resumes with no rate left.
  double begin() {
    if (!scheduled_.empty()) require_a_rate();
    return draws_ ? -1 - static_cast<double>(count_.fetch_add(1, std::memory_order_relaxed)) : 0;
  }

 private:
  void require_a_rate();

  bool draws_ = false;
  std::atomic<Index> count_ = 0;
  /// The optimisers that the program steps, if all of them follow a schedule.
  std::vector<std::shared_ptr<OptimizerRecord>> scheduled_;
};

/// The optimisers whose state a computation with updates reads.
std::vector<std::shared_ptr<OptimizerRecord>> optimizers_in(const Computation& computation);

}  // namespace weft::detail
