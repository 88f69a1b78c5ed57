// Gathers the connected steps of each stage into a group, and cuts its rows into tiles. A tile goes
// through all steps of its group while it is in cache, and a task is some tiles for one thread.
// No cut depends on the number of threads, and none changes a bit.
//
//     h = matmul(x, w) on 4,096 rows;   ->   for each tile of 256 rows:
//     y = exp(h) on 4,096 rows                 h = matmul(x, w);  y = exp(h)

#include <weft/graph/compile/partition.hpp>
#include <weft/graph/compile/schedule.hpp>
#include <weft/graph/memory.hpp>

#include <algorithm>
#include <bit>
#include <map>

namespace weft::compiler {
namespace {

/// Bounds the threads that one group can use.
constexpr Index max_tasks = 64;
/// A tile of the widest node, such that a few of them fit in L2.
constexpr Index tile_bytes = Index{128} * 1024;

/// Sums over the rows of one result that is too large for L2 then fetch each tile of it once.
void unite_readers_of_large_results(const std::vector<Step>& steps, Partition& connected) {
  // By the source, the stage and the rows.
  std::map<std::tuple<std::size_t, int, Index>, std::size_t> first_reader;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].role != Step::Role::partial_sum) continue;
    for (const Read& read : steps[i].reads) {
      if (!read.cut || read.type.bytes() < 8 * tile_bytes) continue;
      connected.unite(
          i,
          first_reader.try_emplace({read.source, steps[i].stage, steps[i].rows}, i).first->second);
    }
  }
}

void gather_connected_steps(Schedule& schedule) {
  std::vector<Step>& steps = schedule.steps;
  Partition connected(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (const Read& read : steps[i].reads) {
      if (steps[read.source].stage == steps[i].stage) connected.unite(i, read.source);
    }
  }
  unite_readers_of_large_results(steps, connected);
  std::map<std::size_t, std::size_t> group_of_root;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].role == Step::Role::leaf) continue;
    const auto [entry, is_new] = group_of_root.try_emplace(
        schedule.serial ? static_cast<std::size_t>(steps[i].stage) : connected.root(i),
        schedule.groups.size());
    if (is_new) schedule.groups.push_back({.stage = steps[i].stage});
    steps[i].group = entry->second;
    schedule.groups[entry->second].steps.push_back(i);
    schedule.groups[entry->second].cost += steps[i].cost;
  }
}

/// Puts the updates, and what needs them, last: then more of them can be made in place.
void order(const std::vector<Step>& steps, StepGroup& group, std::vector<bool>& late) {
  for (const std::size_t i : group.steps) {
    late[i] = steps[i].updates ||
              std::any_of(steps[i].reads.begin(), steps[i].reads.end(), [&](const Read& read) {
                return late[read.source] && steps[read.source].group == steps[i].group;
              });
  }
  std::stable_partition(group.steps.begin(), group.steps.end(),
                        [&](std::size_t i) { return !late[i]; });
}

Index power_of_two_below(Index count) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max<Index>(count, 1))));
}

/// With sums over rows, a task is whole chunks of each, and a tile is whole blocks.
void fit_to_blocks(Tiling& tiling, const Blocks& largest, Index tasks, Index cached_rows) {
  const Index task_blocks =
      round_up(divide_up(tiling.rows, tasks), largest.chunk_rows) / largest.block_rows;
  Index tile_blocks = std::clamp<Index>(cached_rows / largest.block_rows, 1, task_blocks);
  while (task_blocks % tile_blocks != 0) --tile_blocks;
  tiling.tile_rows = tile_blocks * largest.block_rows;
  tiling.tiles_per_task = task_blocks / tile_blocks;
}

Tiling choose_tiling(const std::vector<Step>& steps, const StepGroup& group, double repeats) {
  const Index rows = steps[group.steps[0]].rows;
  if (rows == 0) return {};
  Index preferred_rows = 1;
  Index row_bytes = 1;
  Blocks largest;
  for (const std::size_t i : group.steps) {
    const Step& step = steps[i];
    preferred_rows = std::max(preferred_rows, step.split.preferred_rows);
    largest.block_rows = std::max(largest.block_rows, step.blocks.block_rows);
    largest.chunk_rows = std::max(largest.chunk_rows, step.blocks.chunk_rows);
    if (step.role != Step::Role::partial_sum && !step.writes_whole)
      row_bytes = std::max(row_bytes, step.type.row_bytes());
  }
  // Powers of two deal out evenly to the usual numbers of cores.
  const double worthwhile =
      std::min(2 * repeats * group.cost / cost_worth_sharing, double{max_tasks});
  const Index most_tasks = power_of_two_below(static_cast<Index>(worthwhile));
  const Index efficient = power_of_two_below(std::max<Index>(rows / preferred_rows, 2));
  const Index tasks = std::min(most_tasks, efficient);
  const Index cached_rows = std::max(preferred_rows, tile_bytes / row_bytes);

  Tiling tiling{.rows = rows};
  tiling.tiles_per_task = divide_up(divide_up(rows, tasks), cached_rows);
  tiling.tile_rows = divide_up(rows, tasks * tiling.tiles_per_task);
  if (tiling.tile_rows > 128) tiling.tile_rows = std::min(rows, round_up(tiling.tile_rows, 16));
  if (largest.block_rows > 0) fit_to_blocks(tiling, largest, tasks, cached_rows);
  tiling.tiles = divide_up(rows, tiling.tile_rows);
  tiling.tasks = divide_up(tiling.tiles, tiling.tiles_per_task);
  return tiling;
}

}  // namespace

void form_groups(Schedule& schedule) {
  gather_connected_steps(schedule);
  std::vector<bool> late(schedule.steps.size());
  for (StepGroup& group : schedule.groups) {
    order(schedule.steps, group, late);
    group.tiling = choose_tiling(schedule.steps, group, schedule.repeats);
  }
}

}  // namespace weft::compiler
