// Gives each result its memory, so that a run allocates nothing and touches as little as it can. An
// update goes straight into its variable where that is safe. A result that leaves its group goes
// into the arena, and any other needs only one tile of a thread's scratch. Results that are never
// alive together share their bytes.
//
//     h, read only in its own group     ->   scratch, one tile
//     d, read in a later stage          ->   the arena, all rows
//     w - rate * g, the next w          ->   w itself

#include <weft/graph/compile/packing.hpp>
#include <weft/graph/compile/schedule.hpp>

#include <algorithm>
#include <limits>

namespace weft::compiler {
namespace {

bool is_tiled(const Schedule& schedule, const Step& step) {
  return schedule.groups[step.group].tiling.tiles > 1 || step.strip_rows > 0;
}

/// Whether all of `first` is done before any of `second` starts.
bool ends_before(const Schedule& schedule, const Step& first, const Step& second) {
  return first.stage < second.stage ||
         (first.group == second.group && schedule.groups[first.group].tiling.tiles == 1 &&
          first.run_last < second.run_first);
}

/// Whether `writer` can overwrite `variable` without changing what `reader` sees of it.
bool spares(const Schedule& schedule, const Step& writer, std::size_t variable,
            const Step& reader) {
  if (ends_before(schedule, reader, writer)) return true;
  if (reader.group != writer.group || reader.position > writer.position) return false;
  for (std::size_t i = 0; i < reader.reads.size(); ++i) {
    const Read& read = reader.reads[i];
    if (read.source != variable) continue;
    if (is_tiled(schedule, writer) && !read.cut) return false;
    const bool tolerates = (writer.traits.elementwise && read.type.dtype == writer.node.dtype()) ||
                           (writer.traits.may_overwrite_first && i == 0);
    if (&reader == &writer && !tolerates) return false;
  }
  return true;
}

/// The steps that can throw and have nothing that can throw after them.
std::vector<const Step*> last_throwers(const Schedule& schedule) {
  std::vector<const Step*> last(schedule.groups.size());
  int last_stage = -1;
  for (const Step& step : schedule.steps) {
    if (step.role == Step::Role::leaf || step.traits.never_throws) continue;
    const Step*& latest = last[step.group];
    if (latest == nullptr || latest->position < step.position) latest = &step;
    last_stage = std::max(last_stage, step.stage);
  }
  std::erase_if(last,
                [&](const Step* step) { return step == nullptr || step->stage < last_stage; });
  return last;
}

/// An update goes in place if nothing can still throw, or still needs the old value.
void place_updates(Schedule& schedule) {
  const std::vector<const Step*> throwers = last_throwers(schedule);
  for (Step& step : schedule.steps) {
    if (!step.updates) continue;
    const std::size_t leaf = *step.updates;
    const Step& variable = schedule.steps[leaf];
    const bool certain = std::all_of(throwers.begin(), throwers.end(), [&](const Step* thrower) {
      return ends_before(schedule, *thrower, step);
    });
    const bool harmless = std::all_of(
        variable.readers.begin(), variable.readers.end(),
        [&](std::size_t reader) { return spares(schedule, step, leaf, schedule.steps[reader]); });
    if (certain && harmless) step.home = variable.home;
  }
}

bool leaves_group(const Schedule& schedule, const Step& step) {
  return step.updates || std::any_of(step.readers.begin(), step.readers.end(), [&](std::size_t i) {
           return schedule.steps[i].group != step.group;
         });
}

Lease lease_in_arena(const Schedule& schedule, Step& step) {
  Address& home = step.home.emplace(Address{.block = Address::arena});
  Lease lease{step.node.type().bytes(), static_cast<std::size_t>(step.stage), 0, &home.offset};
  if (step.role == Step::Role::partial_sum) {
    home.per_task = Type{step.node.shape(), DType::f64}.bytes();
    lease.bytes = home.per_task * schedule.groups[step.group].tiling.tasks;
  }
  for (const std::size_t reader : step.readers) {
    lease.last = std::max(lease.last, static_cast<std::size_t>(schedule.steps[reader].stage));
  }
  if (step.updates) lease.last = std::numeric_limits<std::size_t>::max();
  return lease;
}

Lease lease_in_scratch(const Schedule& schedule, Step& step) {
  Address& home = step.home.emplace(Address{.block = Address::scratch});
  std::size_t last_read = step.position;
  std::size_t last_run = step.run_last;
  for (const std::size_t reader : step.readers) {
    last_read = std::max(last_read, schedule.steps[reader].position);
    last_run = std::max(last_run, schedule.steps[reader].run_last);
  }
  const Type& type = step.node.type();
  step.strip_local = step.strip_rows > 0 && last_read <= step.run_last;
  if (step.strip_local) {
    return {step.strip_rows * type.row_bytes(), step.position, last_read, &home.offset};
  }
  // A run's steps take turns, so what enters or leaves it must last as long as it does.
  const Index tile_rows = schedule.groups[step.group].tiling.tile_rows;
  return {step.rows > 0 ? tile_rows * type.row_bytes() : type.bytes(), step.run_first, last_run,
          &home.offset};
}

}  // namespace

void place(Schedule& schedule, Plan& plan) {
  place_updates(schedule);
  std::vector<Lease> arena;
  for (const StepGroup& group : schedule.groups) {
    std::vector<Lease> scratch;
    for (const std::size_t i : group.steps) {
      Step& step = schedule.steps[i];
      if (step.role == Step::Role::partial_sum) {
        scratch.push_back(
            {step.node.type().bytes(), step.position, step.position, &step.tile_result});
      }
      if (step.home) continue;
      if (leaves_group(schedule, step)) {
        arena.push_back(lease_in_arena(schedule, step));
      } else {
        scratch.push_back(lease_in_scratch(schedule, step));
      }
    }
    plan.scratch_bytes = std::max(plan.scratch_bytes, pack(std::move(scratch)));
  }
  plan.arena_bytes = pack(std::move(arena));
  for (const Step& step : schedule.steps) {
    if (step.updates && step.home && step.home->block == Address::arena) {
      plan.commits.push_back({schedule.steps[*step.updates].node, step.home->offset});
    }
  }
}

}  // namespace weft::compiler
