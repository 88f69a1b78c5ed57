#pragma once

#include <weft/graph/compile/plan.hpp>
#include <weft/graph/memory.hpp>
#include <weft/graph/run/pacer.hpp>

#include <atomic>
#include <deque>
#include <memory>
#include <vector>

namespace weft::detail {

using compiler::Plan;
using compiler::Routine;
using compiler::Stage;
using compiler::Task;

/// The executor: the memory in which one caller runs a plan.
class Workspace {
 public:
  explicit Workspace(std::shared_ptr<const Plan> plan);

  [[nodiscard]] const Plan& plan() const { return *plan_; }

  /// Says where the following runs read their feeds and write their outputs.
  void attach(const std::vector<Tensor>& feeds, const std::vector<Tensor>& outputs);
  /// The same with the operands of a kernel.
  void attach(Operands at);
  /// `call` is the value of the plan's `call` nodes.
  void run(double call);

  [[nodiscard]] Index bytes() const;

 private:
  /// What one thread needs to run tasks. A worker belongs to the workspace rather than to a thread,
  /// so a thread that takes up other work while it waits cannot disturb it.
  struct Worker {
    /// The worker's share of the current stage. Others take from it once they are idle.
    alignas(alignment) std::atomic<std::size_t> next_task = 0;
    std::size_t end_task = 0;

    alignas(alignment) std::shared_ptr<std::byte> scratch;
    std::vector<void*> pointers;
    /// The tile that `pointers` was last filled in for.
    const Routine* routine = nullptr;
    Index tile = 0;
  };

  void run_stages();
  void restore_backups() const;
  void add_workers(int count);
  void deal(const Stage& stage, int workers);
  void run_shared(const Stage& stage, int workers);
  void run_task(const Task& task, Worker& worker) const;
  void point_at(const Routine& routine, Index tile, Worker& worker) const;

  std::shared_ptr<const Plan> plan_;
  std::shared_ptr<std::byte> arena_;
  double call_ = 0;
  std::vector<std::byte*> blocks_;
  std::deque<Worker> workers_;
  bool is_short_ = false;
  Pacer pacer_;
};

}  // namespace weft::detail
