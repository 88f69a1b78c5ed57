#include <weft/graph/compile/passes.hpp>
#include <weft/graph/compile/schedule.hpp>

#include <set>

namespace weft::compiler {
namespace {

std::string describe(const Group& group) {
  const Tiling& tiling = group.tiling;
  std::string text = tiling.tiles == 1 ? "  one task\n"
                                       : fmt::format("  {} tasks, {} rows in tiles of {}\n",
                                                     tiling.tasks, tiling.rows, tiling.tile_rows);
  std::set<NodeId> listed;
  for (const Call& call : group.last_tile.calls) {
    const Value& node = call.target->node;
    if (!listed.insert(node.id()).second) continue;
    std::string inputs;
    for (const Value& input : node.inputs()) inputs += (inputs.empty() ? "" : ", ") + input.label();
    text += fmt::format("    {} <- {}\n", node, inputs);
  }
  return text;
}

}  // namespace

Plan make_plan(const Computation& computation, Index rows, const CompileOptions& options,
               const Folded& known) {
  Computation exact = specialize(computation, rows, options.training);
  if (options.stop_at_nan) exact = watch_for_nan(exact);
  Folder folder(rows, known);
  if (options.simplify) exact = simplify(std::move(exact), rows, folder);
  if (options.fuse) exact = fuse(exact, rows);

  Plan plan;
  plan.rows = rows;
  Schedule schedule = lower(exact, options.tile && !options.stop_at_nan, plan);
  plan.folded = folder.among(plan.residents);
  assign_stages(schedule);
  form_groups(schedule);
  place(schedule, plan);
  emit(schedule, plan);
  return plan;
}

std::string to_string(const Plan& plan) {
  std::string text = fmt::format("plan for {} rows: {} bytes of arena, {} of scratch a thread\n",
                                 plan.rows, plan.arena_bytes, plan.scratch_bytes);
  int number = 0;
  for (const Stage& stage : plan.stages) {
    text += fmt::format("stage {}, {}\n", ++number, stage.shared ? "in parallel" : "inline");
    for (const Task& task : stage.tasks) {
      if (task.index == 0) text += describe(plan.groups[task.group]);
    }
  }
  for (const Commit& commit : plan.commits)
    text += fmt::format("then copy into {}\n", commit.variable);
  return text;
}

}  // namespace weft::compiler
