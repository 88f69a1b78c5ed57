#pragma once

#include <weft/graph/program.hpp>

#include <algorithm>
#include <map>

namespace weft {

/// Runs a program on the rows of some tensors, a minibatch at a time. The plan itself gathers the
/// rows, tile by tile, so a step copies only their numbers. If the program is distributed, the
/// minibatches are those of the whole, and each rank runs the rows of them that it has.
class Batches {
 public:
  /// A `size` of 0 takes all rows at once.
  Batches(const Program& program, const std::vector<Tensor>& data, Index size,
          const Shard& shard = {});

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index steps() const { return steps_; }

  /// Puts the rows in an order that depends on `random` alone.
  void shuffle(Random random);
  /// Those of all ranks.
  [[nodiscard]] Index rows_in(Index step) const { return std::min(size_, rows_ - step * size_); }
  /// Runs one step, and returns the program's first output, or 0 if it has none.
  double run(Index step);
  /// Runs all steps, and returns the mean of that over the rows.
  double run_all();

 private:
  struct Bound {
    Tensor numbers;
    Runner runner;
  };

  Bound& bound_for(Index count);
  void put_in_order();

  Program program_;
  /// Takes the mean over all rows of the weights of each `weighted_mean`, as each epoch starts.
  std::optional<Runner> weighing_;
  bool is_weighed_ = false;
  Index rows_;
  Index size_;
  Index steps_;
  /// The local position of each row of the whole, or -1; empty if all are here.
  std::vector<std::int32_t> local_;
  /// The same, in the order of the epoch.
  std::vector<std::int32_t> order_;
  /// The start and the row size of each tensor with rows.
  std::vector<std::pair<const std::byte*, Index>> tables_;
  /// Those that tell the program its other symbolic sizes.
  std::vector<Tensor> size_feeds_;
  /// By number of rows.
  std::map<Index, Bound> bound_;
};

}  // namespace weft
