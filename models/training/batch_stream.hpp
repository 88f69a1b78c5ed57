#pragma once

#include <weft/graph/program.hpp>
#include <weft/models/training/fit.hpp>

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

namespace weft::detail {

/// One epoch of a source. A thread of its own makes the next batches while one is in use.
class BatchStream {
 public:
  /// It leaves out the first `done` steps of the epoch.
  BatchStream(const BatchSource& source, const FitOptions& options, Index epoch, Index done);

  struct Step {
    /// The program's first output, or 0 if it has none.
    double loss = 0;
    /// Those of all ranks, or 1 if the program has none.
    Index rows = 0;
  };
  /// Runs a program on the next batch, unless the epoch is over. Throws what the source threw.
  std::optional<Step> run(const Program& program);

 private:
  using Batch = std::vector<Tensor>;

  void produce(const std::stop_token& stop, Index done);
  [[nodiscard]] Batch make(Index step) const;
  Batch take();

  const BatchSource& source_;
  Index epoch_;
  Random random_;
  /// The number of each step's batch, if they are shuffled.
  std::vector<std::int32_t> order_;

  std::mutex mutex_;
  std::condition_variable_any has_changed_;
  std::deque<std::future<Batch>> ready_;
  /// How many may be ready. It follows the size of the latest.
  std::size_t room_ = 1;
  std::jthread producer_;  // Last, so that it ends before the rest does.
};

}  // namespace weft::detail
