// Turns each group into a flat list of kernel calls with the addresses of their operands, so that a
// run looks nothing up. Kernels are made for exact sizes, so the last tile has a list of its own.
//
//     y = exp(h), on 600 rows   ->   full tile:  exp[256](y + 256 rows * tile, scratch)
//     in tiles of 256                last tile:  exp[88](y + 512 rows, scratch)

#include <weft/graph/compile/body_plan.hpp>
#include <weft/graph/compile/region_kernel.hpp>
#include <weft/graph/memory.hpp>
#include <weft/graph/tuple.hpp>

#include <algorithm>
#include <cstring>

namespace weft::compiler {
namespace {

/// Lists the calls for one size of a group's tiles.
class Emitter {
 public:
  Emitter(const Schedule& schedule, const StepGroup& group, Index rows,
          codegen::Generator* generator, Plan& plan)
      : schedule_(schedule), group_(group), rows_(rows), generator_(generator), plan_(plan) {}

  Routine routine() {
    for (const Unit& unit : group_.units) {
      const auto is_empty = [&](std::size_t index) {
        return step_at(index).type.shape.size() == 0;
      };
      if (std::ranges::all_of(unit.steps, is_empty)) continue;
      for (const std::size_t index : unit.steps) {
        if (step_at(index).backup) emit_backup(step_at(index));
      }
      unit.is_region ? emit_region(unit) : emit_op(unit);
    }
    return std::move(routine_);
  }

 private:
  [[nodiscard]] const Step& step_at(std::size_t index) const { return schedule_.steps[index]; }

  /// The address of a step's result, or of the current tile's rows in it.
  [[nodiscard]] Address address_of(const Step& step, const Type& type, bool cut) const {
    Address address = step.home.value();
    if (cut && address.block != Address::scratch)
      address.per_tile = group_.tiling.tile_rows * type.row_bytes();
    return address;
  }

  [[nodiscard]] Address address_of(const Step& result) const {
    return address_of(
        result, result.type,
        result.rows > 0 && result.role != Step::Role::partial_sum && !result.writes_whole);
  }

  /// The operands are laid out as Operands says: the outputs from last to first, then the inputs.
  void call(BoundKernel bound, const std::vector<std::size_t>& outputs,
            const std::vector<Read>& inputs) {
    plan_.scratch_bytes = std::max(plan_.scratch_bytes, plan_.kernel_scratch + bound.scratch_bytes);
    bound.is_of_a_tile = group_.tiling.tiles > 1;
    for (const std::size_t output : outputs) {
      const Step& step = step_at(output);
      if (step.updates && !is_tuple(step.node))
        bound.updates.push_back({step_at(*step.updates).node, step.node});
    }
    for (auto output = outputs.rbegin(); output != outputs.rend(); ++output)
      routine_.operands.push_back(address_of(step_at(*output)));
    routine_.calls.push_back(
        {&plan_.kernels.emplace_back(std::move(bound)), routine_.operands.size() - 1});
    for (const Read& read : inputs)
      routine_.operands.push_back(address_of(step_at(read.source), read.type, read.cut));
  }

  void emit_op(const Unit& unit) {
    const Step& step = step_at(unit.steps[0]);
    if (step.role == Step::Role::total)
      return call({total_kernel(step.type, step.blocks), 0, Purpose::total, {step.node}},
                  unit.steps, step.reads);
    Compiled compiled;
    if (step.body) {
      const Course& course = step.node.op_as<Loop>()->course;
      compiled =
          loop_kernel(course, step.body, step.rows > 0 ? rows_ : parts_of_loop(course, *step.body));
    } else if (step.role == Step::Role::partial_sum) {
      compiled = partial_sum_kernel(step.node, weft::signature_of(step.node, plan_.sizes.rows()),
                                    step.blocks, rows_);
    } else {
      const Signature signature = signature_of(step, plan_.sizes.rows(), rows_);
      compiled =
          step.rows > 0 ? bind_kernel(step.node, signature) : whole_kernel(step.node, signature);
    }
    call({.kernel = std::move(compiled.kernel),
          .scratch_bytes = compiled.scratch_bytes,
          .nodes = {step.node},
          .body = step.body},
         unit.steps, step.reads);
  }

  void emit_region(const Unit& unit) {
    const RegionKernels region(schedule_, unit, plan_.sizes.rows());
    Compiled compiled = region.kernel(rows_, generator_);
    BoundKernel bound{std::move(compiled.kernel), compiled.scratch_bytes, Purpose::region};
    for (const std::size_t index : unit.steps) bound.nodes.push_back(step_at(index).node);
    for (const std::size_t index : region.outputs()) bound.stored.push_back(step_at(index).node);
    call(std::move(bound), region.outputs(), region.inputs());
  }

  void emit_backup(const Step& update) {
    const Step& variable = step_at(*update.updates);
    const Address old = address_of(update);
    const Index bytes = update.rows > 0 ? rows_ * update.type.row_bytes() : update.type.bytes();
    const auto save = [bytes](Operands at) {
      std::memcpy(at.output<void>(), at.input<void>(0), bytes);
      *at.output<bool>(1) = true;
    };
    const Index marks = *update.backup;
    routine_.operands.insert(
        routine_.operands.end(),
        {{Address::arena, marks, 1},
         {Address::arena, marks + Backup::bytes_of_marks(group_.tiling.tiles), old.per_tile},
         old});
    routine_.calls.push_back(
        {&plan_.kernels.emplace_back(BoundKernel{save, 0, Purpose::backup, {variable.node}}),
         routine_.operands.size() - 2});
  }

  const Schedule& schedule_;
  const StepGroup& group_;
  Index rows_;
  codegen::Generator* generator_;
  Plan& plan_;
  Routine routine_;
};

void emit_groups(const Schedule& schedule, codegen::Generator* generator, Plan& plan) {
  plan.kernels.clear();
  plan.groups.clear();
  plan.scratch_bytes = plan.kernel_scratch;
  for (const StepGroup& steps : schedule.groups) {
    const Tiling& tiling = steps.tiling;
    const Index last_rows = tiling.rows - (tiling.tiles - 1) * tiling.tile_rows;
    Group& group = plan.groups.emplace_back(Group{tiling});
    group.last_tile = Emitter(schedule, steps, last_rows, generator, plan).routine();
    if (tiling.tiles == 1) continue;
    group.full_tile = last_rows == tiling.tile_rows
                          ? group.last_tile
                          : Emitter(schedule, steps, tiling.tile_rows, generator, plan).routine();
  }
}

void list_tasks(const Schedule& schedule, Plan& plan) {
  for (std::size_t index = 0; index < schedule.groups.size(); ++index) {
    const StepGroup& group = schedule.groups[index];
    if (std::ssize(plan.stages) <= group.stage) plan.stages.resize(group.stage + 1);
    Stage& stage = plan.stages[group.stage];
    for (Index task = 0; task < group.tiling.tasks; ++task)
      stage.tasks.push_back({index, task, group.cost / static_cast<double>(group.tiling.tasks)});
    stage.cost += group.cost;
  }
  std::erase_if(plan.stages, [](const Stage& stage) { return stage.tasks.empty(); });
  for (Stage& stage : plan.stages) {
    const double longest = std::ranges::max(stage.tasks, {}, &Task::cost).cost;
    stage.shared = stage.cost - longest >= cost_worth_sharing / 2;
  }
}

}  // namespace

void emit(const Schedule& schedule, bool generate_code, codegen::Routines& routines, Plan& plan) {
  plan.kernel_scratch = round_up(plan.scratch_bytes, alignment);
  list_tasks(schedule, plan);
  if (generate_code) {
    codegen::Generator generator(routines);
    if (generator.is_available()) {
      emit_groups(schedule, &generator, plan);
      if (generator.finish()) {
        plan.code_bytes = generator.bytes();
        return;
      }
    }
  }
  emit_groups(schedule, nullptr, plan);
}

}  // namespace weft::compiler
