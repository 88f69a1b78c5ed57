#include <weft/graph/compile/body_plan.hpp>
#include <weft/graph/compile/describe.hpp>

namespace weft {
namespace {

std::string stages_to_string(const compiler::Plan& plan, const std::string& indent);

std::string calls_to_string(const compiler::Group& group, const std::string& indent) {
  std::string text;
  for (const compiler::Call& call : group.last_tile.calls) {
    const bool is_region = call.target->purpose == compiler::Purpose::region;
    if (is_region) text += indent + "region\n";
    for (const std::string& line : compiler::describe(*call.target))
      text += fmt::format("{}{}{}\n", indent, is_region ? "  " : "", line);
    const compiler::BodyPlan* body = call.target->body.get();
    if (body == nullptr) continue;
    if (!body->is_flat) text += stages_to_string(body->plan, indent + "  ");
    for (const compiler::Stage& stage : body->plan.stages) {
      if (body->is_flat)
        text += calls_to_string(body->plan.groups[stage.tasks[0].group], indent + "  ");
    }
  }
  return text;
}

std::string stages_to_string(const compiler::Plan& plan, const std::string& indent) {
  std::string text;
  int number = 0;
  for (const compiler::Stage& stage : plan.stages) {
    text +=
        fmt::format("{}stage {}, {}\n", indent, ++number, stage.shared ? "in parallel" : "inline");
    for (const compiler::Task& task : stage.tasks) {
      if (task.index > 0) continue;
      const compiler::Group& group = plan.groups[task.group];
      const compiler::Tiling& tiling = group.tiling;
      const bool is_loop = !group.last_tile.calls.empty() && group.last_tile.calls[0].target->body;
      if (tiling.tiles == 1) {
        text += indent + "  one task\n";
      } else if (is_loop) {
        text += fmt::format("{}  {} tasks\n", indent, tiling.tasks);
      } else {
        text += fmt::format("{}  {} tasks, {} rows in tiles of {}\n", indent, tiling.tasks,
                            tiling.rows, tiling.tile_rows);
      }
      text += calls_to_string(group, indent + "    ");
    }
  }
  return text;
}

}  // namespace

std::string to_string(const Plan& plan) {
  const compiler::Plan& planned = compiler::inside(plan);
  std::string text =
      fmt::format("plan for {}: {} bytes of arena, {} of scratch a thread, {} of generated code\n",
                  planned.sizes, planned.arena_bytes, planned.scratch_bytes, planned.code_bytes);
  text += stages_to_string(planned, "");
  for (const compiler::Commit& commit : planned.commits)
    text += fmt::format("then copy into {}\n", commit.variable);
  return text;
}

}  // namespace weft
