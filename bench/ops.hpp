#pragma once

// Single ops, which bench/peers/ops_of_*.py has under the same names.

#include "bench.hpp"

namespace weft::bench {

/// Makes the inputs of a small or a large trial.
class Draw {
 public:
  explicit Draw(bool is_large) : is_large_(is_large) {}

  [[nodiscard]] Index size(Index small, Index large) const { return is_large_ ? large : small; }
  /// The usual input: 32 by 60, or 1,000 by 1,100.
  [[nodiscard]] Shape matrix() const { return {size(32, 1000), size(60, 1100)}; }

  Tensor uniform(const Shape& shape, double low = -2, double high = 2, DType dtype = DType::f32) {
    return init::uniform(low, high)(shape, random_).cast(dtype);
  }
  Tensor indices(const Shape& shape, Index count) {
    return uniform(shape, 0, static_cast<double>(count), DType::i32);
  }

 private:
  bool is_large_;
  Random random_;
};

struct TimedOp {
  std::string name;
  std::function<std::vector<Tensor>(Draw&)> inputs;
  OpFunction apply;
  /// How many of the first inputs a random adjoint is pulled back to.
  std::size_t differentiated = 1;
};
using TimedOps = std::vector<TimedOp>;

TimedOps timed_functions();
TimedOps timed_arrays();
TimedOps timed_matrices();
TimedOps timed_layers();

}  // namespace weft::bench
