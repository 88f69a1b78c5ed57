#pragma once

#include <weft/graph/program.hpp>

namespace weft {

/// Runs a program on the rows of some tensors, a minibatch at a time. The plan itself gathers the
/// rows, tile by tile, so a step copies only their numbers.
class Batches {
 public:
  /// A `size` of 0 takes all rows at once.
  Batches(const Program& program, const std::vector<Tensor>& data, Index size);

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index steps() const { return steps_; }

  /// Puts the rows in an order that depends on `random` alone.
  void shuffle(Random random);
  /// Runs one step, and returns its number of rows times the program's first output, if it has one.
  double run(Index step);

 private:
  struct Bound {
    Tensor numbers;
    Runner runner;
  };

  Index rows_;
  Index size_;
  Index steps_;
  std::vector<std::int32_t> order_;
  /// The start and the row size of each tensor with rows.
  std::vector<std::pair<const std::byte*, Index>> tables_;
  /// For full batches and, if there is one, for the shorter last.
  std::vector<Bound> bound_;
};

}  // namespace weft
