#pragma once

#include "support.hpp"

namespace weft::test {

/// Memory for tensors that end where a page ends, or start where one starts. The pages on both
/// sides cannot be touched, so a load or a store past that end stops the program.
class GuardedMemory {
 public:
  /// The memory is good until `reset`. At its end, it is aligned only for `alignment`.
  std::byte* take(Index bytes, bool at_the_end, Index alignment);
  Tensor take(const Type& type, bool at_the_end);
  using Mark = std::size_t;
  [[nodiscard]] Mark mark() const { return taken_; }
  /// Gives back all that was taken since the mark.
  void reset(Mark mark = 0) { taken_ = mark; }

 private:
  struct Mapping {
    std::shared_ptr<std::byte> pages;
    Index bytes = 0;
  };

  std::vector<Mapping> mappings_;
  std::size_t taken_ = 0;
};

/// A seeded random computation of the ops that regions take in, with others between them. Its feeds
/// and variables hold infinities and NaN now and then, and lie in guarded memory.
struct RandomFormula {
  RandomFormula(std::uint64_t seed, GuardedMemory& memory);

  Computation computation;
  std::vector<Tensor> feeds;
  std::vector<Tensor> variables;
};

}  // namespace weft::test
