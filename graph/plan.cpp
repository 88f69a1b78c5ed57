#include <weft/graph/compile/plan.hpp>

#include <set>

namespace weft {
namespace {

std::string describe(const compiler::Group& group) {
  const compiler::Tiling& tiling = group.tiling;
  std::string text = tiling.tiles == 1 ? "  one task\n"
                                       : fmt::format("  {} tasks, {} rows in tiles of {}\n",
                                                     tiling.tasks, tiling.rows, tiling.tile_rows);
  std::set<NodeId> listed;
  for (const compiler::Call& call : group.last_tile.calls) {
    const Value& node = call.target->node;
    if (!listed.insert(node.id()).second) continue;
    std::string inputs;
    for (const Value& input : node.inputs()) inputs += (inputs.empty() ? "" : ", ") + input.label();
    text += fmt::format("    {} <- {}\n", node, inputs);
  }
  return text;
}

}  // namespace

std::string to_string(const Plan& plan) {
  const compiler::Plan& planned = compiler::inside(plan);
  std::string text = fmt::format("plan for {} rows: {} bytes of arena, {} of scratch a thread\n",
                                 planned.rows, planned.arena_bytes, planned.scratch_bytes);
  int number = 0;
  for (const compiler::Stage& stage : planned.stages) {
    text += fmt::format("stage {}, {}\n", ++number, stage.shared ? "in parallel" : "inline");
    for (const compiler::Task& task : stage.tasks) {
      if (task.index == 0) text += describe(planned.groups[task.group]);
    }
  }
  for (const compiler::Commit& commit : planned.commits)
    text += fmt::format("then copy into {}\n", commit.variable);
  return text;
}

}  // namespace weft
