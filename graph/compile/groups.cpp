// Gathers the connected steps of each stage into a group, and cuts its rows into tiles. A tile goes
// through all steps of its group while it is in cache, and a task is some tiles for one thread.
// Runs of elementwise steps are cut again, into strips that fit L1. No cut depends on the number of
// threads.
//
//     h = matmul(x, w) on 4,096 rows;   ->   for each tile of 256 rows:
//     y = exp(h) on 4,096 rows                 h = matmul(x, w);  y = exp(h)

#include <weft/graph/compile/schedule.hpp>
#include <weft/graph/memory.hpp>

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

namespace weft::compiler {
namespace {

/// Bounds the partial results of a sum over rows, and so the threads that one group can use.
constexpr Index max_tasks = 64;
/// A tile of the widest node, such that a few of them fit in L2.
constexpr Index tile_bytes = Index{128} * 1024;
/// A strip of one node, such that a few of them fit in L1.
constexpr Index strip_bytes = Index{4} * 1024;
/// Strips are listed call by call, so their number is bounded.
constexpr Index max_strips = 64;

/// Disjoint sets of step numbers.
class Partition {
 public:
  explicit Partition(std::size_t size) : parent_(size) {
    std::iota(parent_.begin(), parent_.end(), std::size_t{0});
  }

  std::size_t root(std::size_t item) {
    while (parent_[item] != item) item = parent_[item] = parent_[parent_[item]];
    return item;
  }
  void unite(std::size_t a, std::size_t b) { parent_[root(a)] = root(b); }

 private:
  std::vector<std::size_t> parent_;
};

void gather_connected_steps(Schedule& schedule) {
  std::vector<Step>& steps = schedule.steps;
  Partition connected(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (const Read& read : steps[i].reads) {
      if (steps[read.source].stage == steps[i].stage) connected.unite(i, read.source);
    }
  }
  std::map<std::size_t, std::size_t> group_of_root;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].role == Step::Role::leaf) continue;
    const auto [entry, is_new] =
        group_of_root.try_emplace(schedule.serial ? 0 : connected.root(i), schedule.groups.size());
    if (is_new) schedule.groups.push_back({.stage = steps[i].stage});
    steps[i].group = entry->second;
    schedule.groups[entry->second].steps.push_back(i);
    schedule.groups[entry->second].cost += steps[i].cost;
  }
}

/// Puts the updates, and what needs them, last: then more of them can be made in place.
void order(std::vector<Step>& steps, StepGroup& group, std::vector<bool>& late) {
  for (const std::size_t i : group.steps) {
    late[i] = steps[i].updates ||
              std::any_of(steps[i].reads.begin(), steps[i].reads.end(), [&](const Read& read) {
                return late[read.source] && steps[read.source].group == steps[i].group;
              });
  }
  std::stable_partition(group.steps.begin(), group.steps.end(),
                        [&](std::size_t i) { return !late[i]; });
  for (std::size_t position = 0; position < group.steps.size(); ++position) {
    Step& step = steps[group.steps[position]];
    step.position = step.run_first = step.run_last = position;
  }
}

Index power_of_two_below(Index count) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max<Index>(count, 1))));
}

Tiling choose_tiling(const std::vector<Step>& steps, const StepGroup& group) {
  const Index rows = steps[group.steps[0]].rows;
  if (rows == 0) return {};
  Index preferred_rows = 1;
  Index row_bytes = 1;
  for (const std::size_t i : group.steps) {
    preferred_rows = std::max(preferred_rows, steps[i].preferred_rows);
    if (steps[i].role == Step::Role::compute) {
      row_bytes = std::max(row_bytes, steps[i].node.type().row_bytes());
    }
  }
  // Powers of two deal out evenly to the usual numbers of cores.
  const double worthwhile = std::min(2 * group.cost / cost_worth_sharing, double{max_tasks});
  const Index most_tasks = power_of_two_below(static_cast<Index>(worthwhile));
  const Index efficient = power_of_two_below(std::max<Index>(rows / preferred_rows, 2));
  const Index tasks = std::min(most_tasks, efficient);
  const Index cached_rows = std::max(preferred_rows, tile_bytes / row_bytes);

  Tiling tiling{.rows = rows};
  tiling.tiles_per_task = divide_up(divide_up(rows, tasks), cached_rows);
  tiling.tile_rows = divide_up(rows, tasks * tiling.tiles_per_task);
  if (tiling.tile_rows > 128) tiling.tile_rows = std::min(rows, round_up(tiling.tile_rows, 16));
  tiling.tiles = divide_up(rows, tiling.tile_rows);
  tiling.tasks = divide_up(tiling.tiles, tiling.tiles_per_task);
  return tiling;
}

/// Finds runs of elementwise steps of one shape whose tiles are too large for L1.
void mark_runs(std::vector<Step>& steps, const StepGroup& group) {
  const auto at = [&](std::size_t position) -> Step& { return steps[group.steps[position]]; };
  if (at(0).rows == 0) return;
  for (std::size_t first = 0, last = 0; first < group.steps.size(); first = ++last) {
    const auto joins = [&](const Step& step) {
      return step.traits.elementwise && step.node.shape() == at(first).node.shape();
    };
    if (!joins(at(first))) continue;
    while (last + 1 < group.steps.size() && joins(at(last + 1))) ++last;
    const Index row_bytes = std::max<Index>(at(first).node.type().row_bytes(), 1);
    const Index strip_rows = std::max(power_of_two_below(strip_bytes / row_bytes),
                                      divide_up(group.tiling.tile_rows, max_strips));
    if (first == last || 2 * strip_rows > group.tiling.tile_rows) continue;
    for (std::size_t position = first; position <= last; ++position) {
      at(position).run_first = first;
      at(position).run_last = last;
      at(position).strip_rows = strip_rows;
    }
  }
}

}  // namespace

void form_groups(Schedule& schedule) {
  gather_connected_steps(schedule);
  std::vector<bool> late(schedule.steps.size());
  for (StepGroup& group : schedule.groups) {
    order(schedule.steps, group, late);
    group.tiling = choose_tiling(schedule.steps, group);
    mark_runs(schedule.steps, group);
  }
}

}  // namespace weft::compiler
