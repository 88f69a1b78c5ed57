#pragma once

// The optional component weft::mpi.

#include <weft/graph/ranks.hpp>

namespace weft {

/// All the processes that mpirun started. It starts MPI unless the program has, and then ends it.
/// If an exception destroys it, MPI is left unfinished: mpirun then ends the whole job once this
/// rank has reported the error and exited, so that no rank is left waiting.
class MpiWorld {
 public:
  MpiWorld();
  ~MpiWorld();
  MpiWorld(const MpiWorld&) = delete;
  MpiWorld& operator=(const MpiWorld&) = delete;

  /// For `Graph::distribute` and `ReadOptions::ranks`.
  [[nodiscard]] const std::shared_ptr<const Ranks>& ranks() const { return ranks_; }

 private:
  bool started_mpi_ = false;
  std::shared_ptr<const Ranks> ranks_;
};

}  // namespace weft
