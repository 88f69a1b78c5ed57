#include <weft/graph/compile/describe.hpp>

namespace weft {
namespace {

std::string group_to_string(const compiler::Group& group) {
  const compiler::Tiling& tiling = group.tiling;
  std::string text = tiling.tiles == 1 ? "  one task\n"
                                       : fmt::format("  {} tasks, {} rows in tiles of {}\n",
                                                     tiling.tasks, tiling.rows, tiling.tile_rows);
  for (const compiler::Call& call : group.last_tile.calls) {
    const bool is_region = call.target->purpose == compiler::Purpose::region;
    if (is_region) text += "    region\n";
    for (const std::string& line : compiler::describe(*call.target))
      text += (is_region ? "      " : "    ") + line + "\n";
  }
  return text;
}

}  // namespace

std::string to_string(const Plan& plan) {
  const compiler::Plan& planned = compiler::inside(plan);
  std::string text = fmt::format(
      "plan for {} rows: {} bytes of arena, {} of scratch a thread, {} of generated code\n",
      planned.rows, planned.arena_bytes, planned.scratch_bytes, planned.code_bytes);
  int number = 0;
  for (const compiler::Stage& stage : planned.stages) {
    text += fmt::format("stage {}, {}\n", ++number, stage.shared ? "in parallel" : "inline");
    for (const compiler::Task& task : stage.tasks) {
      if (task.index == 0) text += group_to_string(planned.groups[task.group]);
    }
  }
  for (const compiler::Commit& commit : planned.commits)
    text += fmt::format("then copy into {}\n", commit.variable);
  return text;
}

}  // namespace weft
