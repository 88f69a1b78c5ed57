// Recomputes a step of one instruction in each stage that needs it, if its result is large and its
// input is in memory anyway. Reading that input costs the same as reading the result, which then
// need not be written.
//
//     stage 2:  d = x - mean;  sum(d * d)        stage 2:  d = x - mean;  sum(d * d)
//     stage 4:  y = d * scale               ->   stage 4:  d = x - mean;  y = d * scale

#include <weft/graph/compile/schedule.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace weft::compiler {
namespace {

/// A smaller result waits in L2 for its readers.
constexpr Index least_recomputed_bytes = Index{512} * 1024;
/// In nanoseconds an element: that of an addition, or of a choice.
constexpr double most_recomputed_cost = 0.03;

std::set<int> stages_of_readers(const Schedule& schedule, const Step& step) {
  std::set<int> stages;
  for (const std::size_t reader : step.readers) stages.insert(schedule.steps[reader].stage);
  return stages;
}

bool is_read_later(const Schedule& schedule, const Step& step) {
  return std::ranges::any_of(
      step.readers, [&](std::size_t reader) { return schedule.steps[reader].stage > step.stage; });
}

/// `recomputed` holds the answers for the earlier steps.
bool repays_recomputing(const Schedule& schedule, std::size_t index,
                        const std::vector<bool>& recomputed) {
  const Step& step = schedule.steps[index];
  if (step.expressible == nullptr || !step.traits.elementwise || step.home || step.updates ||
      step.type.bytes() < least_recomputed_bytes || !is_read_later(schedule, step) ||
      step.cost > most_recomputed_cost * static_cast<double>(step.type.shape.size()))
    return false;
  Index bytes_read = 0;
  for (const Read& read : step.reads) {
    const Step& source = schedule.steps[read.source];
    // A later read of a variable could keep its update from being made in place.
    if (source.node.node().is_variable() || recomputed[read.source] ||
        !is_read_later(schedule, source))
      return false;
    bytes_read += read.cut ? read.type.bytes() : 0;
  }
  return bytes_read <= step.type.bytes() &&
         std::ranges::all_of(step.readers, [&](std::size_t number) {
           const Step& reader = schedule.steps[number];
           return std::ranges::all_of(reader.reads, [&](const Read& read) {
             return read.source != index || follows_tiles(schedule, reader, read);
           });
         });
}

}  // namespace

void recompute_cheap_steps(Schedule& schedule) {
  std::vector<bool> recomputed(schedule.steps.size());
  for (std::size_t i = 0; i < recomputed.size(); ++i)
    recomputed[i] = repays_recomputing(schedule, i, recomputed);
  if (std::ranges::count(recomputed, true) == 0) return;

  // For each old step, its new number in each of its stages.
  std::vector<std::map<int, std::size_t>> numbers(recomputed.size());
  Schedule result;
  for (std::size_t i = 0; const Step& old : schedule.steps) {
    for (const int stage : recomputed[i] ? stages_of_readers(schedule, old) : std::set{old.stage}) {
      Step step = old;
      step.stage = stage;
      step.readers.clear();
      for (Read& read : step.reads)
        read.source = std::prev(numbers[read.source].upper_bound(stage))->second;
      numbers[i][stage] = result.add(std::move(step));
    }
    ++i;
  }
  for (Step& step : result.steps) {
    if (step.updates) step.updates = numbers[*step.updates].begin()->second;
  }
  schedule.steps = std::move(result.steps);
}

}  // namespace weft::compiler
