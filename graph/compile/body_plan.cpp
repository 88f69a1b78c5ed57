// Plans the body of a loop, with the passes that plan a program. If the rows of its states never
// meet, the loop over tiles goes outside the loop over steps. Threads then wait for each other once
// and not at every step, and a tile's state stays in its core's cache.
//
//     for each step:                     for each tile of rows:
//       for each tile of rows:      ->     for each step:
//         h = tanh(matmul(h, u) + x)         h = tanh(matmul(h, u) + x)

#include <weft/graph/compile/body_plan.hpp>
#include <weft/graph/compile/schedule.hpp>

#include <algorithm>

namespace weft::compiler {
namespace {

/// Tiles are chosen as if for this many steps, so that the plan serves any number.
constexpr double typical_steps = 32;
/// Each tile repeats the work that has no rows, which may be this share of all.
constexpr double most_repeated = 0.1;

/// The step that gives an output.
const Step& step_of_output(const Schedule& schedule, const Computation& body, std::size_t output) {
  const std::size_t block = Address::first_feed + body.inputs.size() + output;
  return *std::ranges::find_if(
      schedule.steps, [&](const Step& step) { return step.home && step.home->block == block; });
}

void run_whole(Step& step) {
  step.rows = 0;
  step.split = {};
  step.writes_whole = false;
  for (Read& read : step.reads) read.cut = false;
}

/// The first size of the largest state, or of the largest output if there is no state.
Index rows_of(const Computation& body, const Course& course) {
  const auto candidates =
      std::span(body.outputs).first(course.states > 0 ? course.states : body.outputs.size());
  const Value& largest =
      std::ranges::max(candidates, {}, [](const Value& x) { return x.shape().size(); });
  return largest.rank() > 0 ? largest.shape()[0] : 0;
}

/// Puts the steps without rows in a first stage and the others in a second. It fails, and spoils
/// the schedule, if some step needs more than its own rows of a state.
bool try_to_separate_rows(Schedule& schedule, const Computation& body, const Course& course) {
  const Index rows = rows_of(body, course);
  // The leaves of the body's inputs are the first steps.
  std::vector<bool> is_tiled(schedule.steps.size());
  for (std::size_t i = 0; i < course.states; ++i)
    is_tiled[i] = body.inputs[i].rank() > 0 && body.inputs[i].shape()[0] == rows;
  double cost = 0;
  double repeated = 0;
  for (std::size_t i = 0; Step & step : schedule.steps) {
    const std::size_t index = i++;
    step.stage = -1;
    if (step.role == Step::Role::leaf) continue;
    if (step.role == Step::Role::partial_sum) return false;
    is_tiled[index] = step.rows == rows && !step.writes_whole;
    if (!is_tiled[index]) run_whole(step);
    if (std::ranges::any_of(step.reads,
                            [&](const Read& read) { return is_tiled[read.source] && !read.cut; }))
      return false;
    step.stage = is_tiled[index] ? 1 : 0;
    cost += step.cost;
    repeated += is_tiled[index] ? 0 : step.cost;
  }
  for (std::size_t i = 0; i < course.states; ++i) {
    if (is_tiled[i] != (step_of_output(schedule, body, i).rows > 0)) return false;
  }
  schedule.serial = true;
  schedule.repeats = typical_steps;
  return repeated <= most_repeated * cost;
}

std::shared_ptr<BodyPlan> plan_in_tiles(const Computation& body, const Loop& loop,
                                        const CompileOptions& options, Shared& shared) {
  if (!cuts_rows(options) || loop.course.stops || loop.course.is_collective ||
      rows_of(body, loop.course) < 2)
    return nullptr;
  auto planned = std::make_shared<BodyPlan>();
  planned->plan.sizes = loop.sizes;
  Schedule schedule = lower(body, options, Cuts::always, shared, planned->plan);
  if (!try_to_separate_rows(schedule, body, loop.course)) return nullptr;
  form_groups(schedule);
  const auto by_rows = std::ranges::find(schedule.groups, 1, &StepGroup::stage);
  if (by_rows == schedule.groups.end() || by_rows->tiling.tiles == 1) return nullptr;
  planned->tiling = by_rows->tiling;
  for (std::size_t i = 0; i < body.outputs.size(); ++i)
    planned->is_tiled.push_back(step_of_output(schedule, body, i).rows > 0);
  finish_plan(schedule, options, shared, planned->plan);
  return planned;
}

std::shared_ptr<BodyPlan> plan_whole(const Computation& body, const Loop& loop,
                                     const CompileOptions& options, Shared& shared) {
  auto planned = std::make_shared<BodyPlan>();
  planned->plan = plan_exact(body, loop.sizes, options, shared);
  const std::vector<Group>& groups = planned->plan.groups;
  planned->is_flat = groups.size() <= 1 && (groups.empty() || groups[0].tiling.tiles == 1);
  planned->is_tiled.resize(body.outputs.size());
  return planned;
}

}  // namespace

std::shared_ptr<BodyPlan> plan_body(const Loop& loop, const CompileOptions& options,
                                    Shared& shared) {
  std::erase_if(shared.bodies, [](const Shared::Body& known) { return known.plan.expired(); });
  for (const Shared::Body& known : shared.bodies) {
    if (known.graph != loop.body.graph || known.sizes != loop.sizes) continue;
    if (std::shared_ptr<BodyPlan> plan = known.plan.lock()) return plan;
  }
  Folder folder(loop.sizes, shared.folded);
  const Computation body = make_exact(loop.body, loop.sizes, options, folder);
  std::shared_ptr<BodyPlan> planned = plan_in_tiles(body, loop, options, shared);
  if (!planned) planned = plan_whole(body, loop, options, shared);
  // However little it computes, a step takes its calls.
  planned->cost = 2 * static_cast<double>(planned->plan.kernels.size());
  for (const Stage& stage : planned->plan.stages) planned->cost += stage.cost;
  shared.bodies.push_back({loop.body.graph, loop.sizes, planned});
  return planned;
}

Index bytes_of_one_run(const Plan& plan) {
  Index bytes = plan.arena_bytes + plan.scratch_bytes;
  for (const BoundKernel& kernel : plan.kernels)
    bytes += kernel.body && !kernel.body->is_flat ? bytes_of_one_run(kernel.body->plan) : 0;
  return bytes;
}

Index parts_of_loop(const Course& course, const BodyPlan& body) {
  if (body.tiling.tiles > 1) return body.tiling.tiles;
  const bool steps_are_apart = course.states == 0 && !course.limit && !course.is_collective;
  return steps_are_apart && body.is_flat ? std::max<Index>(course.steps, 1) : 1;
}

}  // namespace weft::compiler
