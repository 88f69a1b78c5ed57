// Gives each result its memory, so that a run allocates nothing and touches as little as it can. An
// update goes straight into its variable where that is safe. A result that leaves its group goes
// into the arena, and any other needs only one tile of a thread's scratch, or nothing if it stays
// in its region. Results that are never alive together share their bytes.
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

/// Whether all of `first` is done before any of `second` starts.
bool ends_before(const Schedule& schedule, const Step& first, const Step& second) {
  return first.stage < second.stage ||
         (first.group == second.group && schedule.groups[first.group].tiling.tiles == 1 &&
          first.position < second.position);
}

/// Whether `writer` can overwrite `variable` without changing what `reader` sees of it.
bool spares(const Schedule& schedule, const Step& writer, std::size_t variable,
            const Step& reader) {
  if (ends_before(schedule, reader, writer)) return true;
  if (reader.group != writer.group || reader.position > writer.position) return false;
  const Unit& unit = schedule.groups[writer.group].units[writer.position];
  for (std::size_t i = 0; i < reader.reads.size(); ++i) {
    const Read& read = reader.reads[i];
    if (read.source != variable) continue;
    if (writer.rows > 0 && !read.cut) return false;
    if (reader.position < writer.position || unit.is_region) continue;
    const bool tolerates = (writer.traits.elementwise && read.type.dtype == writer.type.dtype) ||
                           (writer.traits.may_overwrite_first && i == 0);
    if (!tolerates || unit.steps.size() > 1) return false;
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

/// An update goes in place if nothing still needs the old value. It is backed up first if something
/// can still throw.
void place_updates(Schedule& schedule) {
  const std::vector<const Step*> throwers = last_throwers(schedule);
  for (Step& step : schedule.steps) {
    if (!step.updates) continue;
    const std::size_t leaf = *step.updates;
    const Step& variable = schedule.steps[leaf];
    // The throwers are all in one stage, and each is in another group.
    const bool certain = throwers.empty() || throwers[0]->stage < step.stage ||
                         (throwers.size() == 1 && ends_before(schedule, *throwers[0], step));
    const bool harmless = std::all_of(
        variable.readers.begin(), variable.readers.end(),
        [&](std::size_t reader) { return spares(schedule, step, leaf, schedule.steps[reader]); });
    if (harmless) step.home = variable.home;
    if (harmless && !certain && step.type.bytes() > 0) step.backup = 0;
  }
}

bool leaves_group(const Schedule& schedule, const Step& step) {
  return step.updates || step.writes_whole ||
         std::any_of(step.readers.begin(), step.readers.end(),
                     [&](std::size_t i) { return schedule.steps[i].group != step.group; });
}

constexpr std::size_t end_of_the_run = std::numeric_limits<std::size_t>::max();

Lease lease_in_arena(const Schedule& schedule, Step& step) {
  Address& home = step.home.emplace(Address{.block = Address::arena});
  const bool sums = step.role == Step::Role::partial_sum;
  Lease lease{sums ? step.blocks.bytes(step.type) : step.type.bytes(),
              static_cast<std::size_t>(step.stage), static_cast<std::size_t>(step.stage),
              &home.offset};
  for (const std::size_t reader : step.readers) {
    lease.last = std::max(lease.last, static_cast<std::size_t>(schedule.steps[reader].stage));
  }
  if (step.updates) lease.last = end_of_the_run;
  return lease;
}

/// Nothing for a result that stays in its region.
std::optional<Lease> lease_in_scratch(const Schedule& schedule, Step& step) {
  const StepGroup& group = schedule.groups[step.group];
  std::size_t last_read = step.position;
  for (const std::size_t reader : step.readers)
    last_read = std::max(last_read, schedule.steps[reader].position);
  if (last_read == step.position && group.units[step.position].is_region) return std::nullopt;
  Address& home = step.home.emplace(Address{.block = Address::scratch});
  return Lease{step.rows > 0 ? group.tiling.tile_rows * step.type.row_bytes() : step.type.bytes(),
               step.position, last_read, &home.offset};
}

Backup backup_for(const Schedule& schedule, const Step& update) {
  const Tiling& tiling = schedule.groups[update.group].tiling;
  return {schedule.steps[*update.updates].node, *update.backup, tiling.tiles,
          update.rows > 0 ? tiling.tile_rows * update.type.row_bytes() : update.type.bytes()};
}

}  // namespace

void place(Schedule& schedule, Plan& plan) {
  place_updates(schedule);
  std::vector<Lease> arena;
  for (const StepGroup& group : schedule.groups) {
    std::vector<Lease> scratch;
    for (const std::size_t i : group.steps) {
      Step& step = schedule.steps[i];
      if (step.backup) {
        const Index bytes = Backup::bytes_of_marks(group.tiling.tiles) + step.type.bytes();
        arena.push_back({bytes, 0, end_of_the_run, &*step.backup});
      }
      if (step.home) continue;
      if (leaves_group(schedule, step)) {
        arena.push_back(lease_in_arena(schedule, step));
      } else if (const std::optional<Lease> lease = lease_in_scratch(schedule, step)) {
        scratch.push_back(*lease);
      }
    }
    plan.scratch_bytes = std::max(plan.scratch_bytes, pack(std::move(scratch)));
  }
  plan.arena_bytes = pack(std::move(arena));
  for (const Step& step : schedule.steps) {
    if (step.backup) plan.backups.push_back(backup_for(schedule, step));
    if (step.updates && step.home && step.home->block == Address::arena) {
      plan.commits.push_back({schedule.steps[*step.updates].node, step.home->offset});
    }
  }
}

}  // namespace weft::compiler
