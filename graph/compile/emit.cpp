// Turns each group into a flat list of kernel calls with the addresses of their operands, so that a
// run looks nothing up. Kernels are made for exact sizes, so the last tile has a list of its own.
//
//     y = exp(h), on 600 rows   ->   full tile:  exp[256](y + 256 rows * tile, scratch)
//     in tiles of 256                last tile:  exp[88](y + 512 rows, scratch)

#include <weft/graph/compile/schedule.hpp>
#include <weft/graph/memory.hpp>
#include <weft/graph/run/interpreter.hpp>

#include <algorithm>
#include <map>

namespace weft::compiler {
namespace {

/// Adds a tile's result to its task's partial sum, in double.
Kernel accumulate_kernel(const Type& type, const Tiling& tiling) {
  const Index task_rows = tiling.tile_rows * tiling.tiles_per_task;
  return dispatch_float(type.dtype, [&]<class T>(T) -> Kernel {
    return [size = type.shape.size(), task_rows](Operands at) {
      auto* sum = at.output<double>();
      const T* term = at.input<T>(0);
      if (at.first_row % task_rows == 0) std::fill_n(sum, size, 0.0);
      for (Index i = 0; i < size; ++i) sum[i] += term[i];
    };
  });
}

/// Adds up the tasks' partial sums, always in the same order.
Kernel total_kernel(const Type& type, Index tasks) {
  return dispatch_float(type.dtype, [&]<class T>(T) -> Kernel {
    return [size = type.shape.size(), tasks](Operands at) {
      const auto* partial = at.input<double>(0);
      for (Index i = 0; i < size; ++i) {
        double sum = 0;
        for (Index task = 0; task < tasks; ++task) sum += partial[task * size + i];
        at.output<T>()[i] = static_cast<T>(sum);
      }
    };
  });
}

/// Lists the calls of one group.
class Emitter {
 public:
  Emitter(const Schedule& schedule, const StepGroup& group, Plan& plan)
      : schedule_(schedule), group_(group), plan_(plan) {}

  Routine routine(Index tile_rows) {
    routine_ = {};
    for (std::size_t first = 0; first < group_.steps.size(); first = step_at(first).run_last + 1) {
      const Step& lead = step_at(first);
      const Index strip_rows = lead.strip_rows > 0 ? lead.strip_rows : tile_rows;
      for (Index row = 0; row < tile_rows; row += strip_rows) {
        for (std::size_t position = first; position <= lead.run_last; ++position) {
          emit_step(step_at(position), row, std::min(strip_rows, tile_rows - row));
        }
      }
    }
    return std::move(routine_);
  }

 private:
  [[nodiscard]] const Step& step_at(std::size_t position) const {
    return schedule_.steps[group_.steps[position]];
  }

  static Address home_of(const Step& step) { return step.home.value_or(Address{}); }

  /// The address of the current tile's rows, from `row` on, in the result of `step`.
  [[nodiscard]] Address rows_of(const Step& step, const Type& type, Index row) const {
    Address address = home_of(step);
    if (!step.strip_local) address.offset += row * type.row_bytes();
    if (address.block != Address::scratch)
      address.per_tile = group_.tiling.tile_rows * type.row_bytes();
    return address;
  }

  const BoundKernel* keep(const Step& step, Kernel kernel) {
    return &plan_.kernels.emplace_back(BoundKernel{std::move(kernel), step.node});
  }

  const BoundKernel* kernel_for(const Step& step, Index rows) {
    const BoundKernel*& known = kernels_[{step.position, rows}];
    if (known != nullptr) return known;
    Signature signature = signature_of(step.node, plan_.rows);
    for (std::size_t i = 0; i < step.reads.size(); ++i) {
      if (step.reads[i].cut) signature.inputs[i].shape = signature.inputs[i].shape.with(0, rows);
    }
    if (step.rows > 0 && step.role == Step::Role::compute) {
      signature.output.shape = signature.output.shape.with(0, rows);
    }
    known = keep(step, bind_kernel(step.node, signature));
    plan_.scratch_bytes = std::max(
        plan_.scratch_bytes, plan_.kernel_scratch + step.node.node().op->scratch_bytes(signature));
    return known;
  }

  void call(const BoundKernel* kernel, Index row, std::initializer_list<Address> operands) {
    routine_.calls.push_back({kernel, routine_.operands.size(), row});
    routine_.operands.insert(routine_.operands.end(), operands);
  }

  void emit_step(const Step& step, Index row, Index rows) {
    const Type& type = step.node.type();
    if (type.shape.size() == 0) return;
    if (step.role == Step::Role::total) {
      const Step& partial = schedule_.steps[step.reads[0].source];
      const Index tasks = schedule_.groups[partial.group].tiling.tasks;
      call(keep(step, total_kernel(type, tasks)), 0, {home_of(step), home_of(partial)});
      return;
    }
    const bool sums = step.role == Step::Role::partial_sum;
    Address output = sums ? Address{.offset = step.tile_result} : home_of(step);
    if (step.rows > 0 && !sums) output = rows_of(step, type, row);
    call(kernel_for(step, rows), row, {output});
    for (const Read& read : step.reads) {
      const Step& source = schedule_.steps[read.source];
      routine_.operands.push_back(read.cut ? rows_of(source, read.type, row) : home_of(source));
    }
    if (sums) call(keep(step, accumulate_kernel(type, group_.tiling)), 0, {home_of(step), output});
  }

  const Schedule& schedule_;
  const StepGroup& group_;
  Plan& plan_;
  Routine routine_;
  std::map<std::pair<std::size_t, Index>, const BoundKernel*> kernels_;
};

}  // namespace

void emit(const Schedule& schedule, Plan& plan) {
  plan.kernel_scratch = round_up(plan.scratch_bytes, alignment);
  for (const StepGroup& steps : schedule.groups) {
    const Tiling& tiling = steps.tiling;
    Emitter emitter(schedule, steps, plan);
    Group group{tiling};
    if (tiling.tiles > 1) group.full_tile = emitter.routine(tiling.tile_rows);
    group.last_tile = emitter.routine(tiling.rows - (tiling.tiles - 1) * tiling.tile_rows);

    if (std::ssize(plan.stages) <= steps.stage) plan.stages.resize(steps.stage + 1);
    Stage& stage = plan.stages[steps.stage];
    for (Index task = 0; task < tiling.tasks; ++task) {
      stage.tasks.push_back(
          {plan.groups.size(), task, steps.cost / static_cast<double>(tiling.tasks)});
    }
    stage.cost += steps.cost;
    plan.groups.push_back(std::move(group));
  }
  std::erase_if(plan.stages, [](const Stage& stage) { return stage.tasks.empty(); });
  for (Stage& stage : plan.stages) {
    const auto longest =
        std::max_element(stage.tasks.begin(), stage.tasks.end(),
                         [](const Task& a, const Task& b) { return a.cost < b.cost; });
    stage.shared = stage.cost - longest->cost >= cost_worth_sharing / 2;
  }
}

}  // namespace weft::compiler
