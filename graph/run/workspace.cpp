#include <weft/graph/node.hpp>
#include <weft/graph/run/float_mode.hpp>
#include <weft/graph/run/interpreter.hpp>
#include <weft/graph/run/parallel.hpp>
#include <weft/graph/run/workspace.hpp>

#include <algorithm>
#include <cstring>

namespace weft::detail {

Workspace::Workspace(std::shared_ptr<const Plan> plan)
    : plan_(std::move(plan)), arena_(allocate(plan_->arena_bytes)) {
  double cost = 0;
  for (const Stage& stage : plan_->stages) cost += stage.cost;
  is_short_ = cost < Pacer::longest_step;
  add_workers(1);
}

void Workspace::attach(const std::vector<Tensor>& feeds, const std::vector<Tensor>& outputs) {
  blocks_ = {nullptr, arena_.get(), reinterpret_cast<std::byte*>(&call_)};
  for (const std::vector<Tensor>* tensors : {&feeds, &outputs, &plan_->residents}) {
    for (const Tensor& tensor : *tensors) blocks_.push_back(static_cast<std::byte*>(tensor.data()));
  }
  for (Worker& worker : workers_) worker.routine = nullptr;
}

void Workspace::attach(Operands at) {
  attach({}, {});
  auto block = blocks_.insert(blocks_.begin() + compiler::Address::first_feed,
                              plan_->inputs.size() + plan_->outputs.size(), nullptr);
  for (std::size_t i = 0; i < plan_->inputs.size(); ++i)
    *block++ = static_cast<std::byte*>(at.pointers[i + 1]);
  for (std::size_t i = 0; i < plan_->outputs.size(); ++i) *block++ = at.output<std::byte>(i);
}

Index Workspace::bytes() const {
  return plan_->arena_bytes + plan_->scratch_bytes * std::ssize(workers_);
}

void Workspace::run(double call) {
  call_ = call;
  const KernelFloatMode mode;
  for (const compiler::Backup& backup : plan_->backups)
    std::fill_n(arena_.get() + backup.offset, backup.tiles, std::byte{0});
  try {
    run_stages();
  } catch (...) {
    restore_backups();
    throw;
  }
  for (const auto& [variable, offset] : plan_->commits) {
    std::memcpy(variable.node().data.data(), arena_.get() + offset, variable.type().bytes());
  }
}

void Workspace::restore_backups() const {
  for (const auto& [variable, offset, tiles, tile_bytes] : plan_->backups) {
    const std::byte* marks = arena_.get() + offset;
    const std::byte* saved = marks + compiler::Backup::bytes_of_marks(tiles);
    for (Index tile = 0; tile < tiles; ++tile) {
      const Index start = tile * tile_bytes;
      if (marks[tile] == std::byte{0}) continue;
      std::copy_n(saved + start, std::min(tile_bytes, variable.type().bytes() - start),
                  static_cast<std::byte*>(variable.node().data.data()) + start);
    }
  }
}

void Workspace::run_stages() {
  int threads = 0;
  for (const Stage& stage : plan_->stages) {
    if (stage.shared && threads == 0) {
      threads = thread_count();
      add_workers(threads);  // Before the first write, since it can fail.
    }
  }
  const bool paced = threads > 1 && is_short_;
  if (paced && !pacer_.begin_step()) threads = 1;
  for (const Stage& stage : plan_->stages) {
    if (stage.shared && threads > 1) {
      run_shared(stage, std::min(threads, static_cast<int>(stage.tasks.size())));
    } else {
      for (const Task& task : stage.tasks) run_task(task, workers_.front());
    }
  }
  if (paced) pacer_.end_step();
}

void Workspace::add_workers(int count) {
  while (std::ssize(workers_) < count) {
    std::size_t operands = 0;
    for (const compiler::Group& group : plan_->groups) {
      operands =
          std::max({operands, group.full_tile.operands.size(), group.last_tile.operands.size()});
    }
    std::vector<void*> pointers(operands);
    std::shared_ptr<std::byte> scratch = allocate(plan_->scratch_bytes);
    Worker& worker = workers_.emplace_back();
    worker.scratch = std::move(scratch);
    worker.pointers = std::move(pointers);
  }
}

/// Gives each worker consecutive tasks of about equal cost, the same ones at every step, so that
/// weights stay in the cache of the core that updates them.
void Workspace::deal(const Stage& stage, int workers) {
  std::size_t task = 0;
  double dealt = 0;
  for (int i = 0; i < workers; ++i) {
    workers_[i].next_task.store(task, std::memory_order_relaxed);
    const double due = stage.cost * (i + 1) / workers;
    while (task < stage.tasks.size() &&
           (i + 1 == workers || dealt + stage.tasks[task].cost / 2 <= due)) {
      dealt += stage.tasks[task++].cost;
    }
    workers_[i].end_task = task;
  }
}

void Workspace::run_shared(const Stage& stage, int workers) {
  deal(stage, workers);
  const auto work = [&](int self) {
    const KernelFloatMode mode;
    // Work stealing: a worker runs its own tasks first, and then what the others have left.
    for (int turn = 0; turn < workers; ++turn) {
      Worker& owner = workers_[(self + turn) % workers];
      while (owner.next_task.load(std::memory_order_relaxed) < owner.end_task) {
        const std::size_t task = owner.next_task.fetch_add(1, std::memory_order_relaxed);
        if (task < owner.end_task) run_task(stage.tasks[task], workers_[self]);
      }
    }
  };
  parallel_for(workers, std::cref(work));
}

void Workspace::run_task(const Task& task, Worker& worker) const {
  const compiler::Group& group = plan_->groups[task.group];
  const compiler::Tiling& tiling = group.tiling;
  std::byte* const scratch = worker.scratch.get() + plan_->kernel_scratch;
  const Index end = std::min(tiling.tiles, (task.index + 1) * tiling.tiles_per_task);
  for (Index tile = task.index * tiling.tiles_per_task; tile < end; ++tile) {
    const Routine& routine = tile + 1 == tiling.tiles ? group.last_tile : group.full_tile;
    if (worker.routine != &routine || worker.tile != tile) point_at(routine, tile, worker);
    void* const* pointers = worker.pointers.data();
    const Index first_row = tile * tiling.tile_rows;
    for (const compiler::Call& call : routine.calls) {
      try {
        call.target->kernel({pointers + call.first_operand, first_row, scratch});
      } catch (...) {
        rethrow_at(call.target->nodes.back());
      }
    }
  }
}

void Workspace::point_at(const Routine& routine, Index tile, Worker& worker) const {
  void** pointer = worker.pointers.data();
  for (const compiler::Address& address : routine.operands) {
    std::byte* block =
        address.block == compiler::Address::scratch ? worker.scratch.get() : blocks_[address.block];
    *pointer++ = block + address.offset + tile * address.per_tile;
  }
  worker.routine = &routine;
  worker.tile = tile;
}

}  // namespace weft::detail
