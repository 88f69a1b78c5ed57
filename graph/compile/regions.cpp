// Fusion. It gathers the steps that can say what they compute into regions, each of which becomes
// one kernel, so that most of their results are never stored. It asks only who reads whom, so
// forward, backward and update steps are all alike to it, and so are all spellings of a formula.
//
//     g = matmul(x, d);  m = b1 m + c1 g;        g = matmul(x, d);
//     v = b2 v + c2 g g;                    ->   one region that reads g, m, v and w,
//     w = w - rate m / (sqrt(v) + e)             and stores m, v and w

#include <weft/graph/compile/partition.hpp>
#include <weft/graph/compile/schedule.hpp>

#include <algorithm>

namespace weft::compiler {
namespace {

/// Keeps the work on one region, some of which is quadratic, small.
constexpr std::size_t most_steps = 256;

/// Takes a group's steps in order. One region at a time is open. Another op goes ahead of it if it
/// can, and otherwise waits behind it; the region grows until some step needs one that waits.
class Fusion {
 public:
  Fusion(const std::vector<Step>& steps, bool grow)
      : steps_(steps), grow_(grow), state_(steps.size()) {}

  std::vector<Unit> units_of(const StepGroup& group) {
    for (const std::size_t index : group.steps) add(index);
    close_region();
    return std::exchange(done_, {});
  }

 private:
  enum class State : std::uint8_t { done, in_region, waiting };

  void add(std::size_t index) {
    const Step& step = steps_[index];
    if (step.role == Step::Role::further_output) return;
    const auto needs = [&](State state) {
      return std::ranges::any_of(step.reads,
                                 [&](const Read& read) { return state_[read.source] == state; });
    };
    // An update must not overtake a reader of the old value, or it could not be made in place.
    if (needs(State::waiting) || (step.updates && !waiting_.empty()) ||
        region_.size() == most_steps)
      close_region();
    if (fits_region(step)) {
      region_.push_back(index);
      state_[index] = State::in_region;
      if (step.role == Step::Role::partial_sum) block_rows_ = step.blocks.block_rows;
      if (!grow_) close_region();
    } else if (needs(State::in_region) || (step.updates && !region_.empty())) {
      waiting_.push_back(unit_of(index));
      for (const std::size_t output : waiting_.back().steps) state_[output] = State::waiting;
    } else {
      done_.push_back(unit_of(index));
    }
  }

  /// A region goes through its rows a block at a time, so its sums must agree on the block.
  [[nodiscard]] bool fits_region(const Step& step) const {
    const bool agrees = step.role != Step::Role::partial_sum || block_rows_ == 0 ||
                        block_rows_ == step.blocks.block_rows;
    return step.expressible != nullptr && agrees;
  }

  [[nodiscard]] Unit unit_of(std::size_t index) const {
    Unit unit{{index}};
    for (++index; index < steps_.size() && steps_[index].role == Step::Role::further_output;
         ++index)
      unit.steps.push_back(index);
    return unit;
  }

  void close_region() {
    if (!region_.empty()) waiting_.insert(waiting_.begin(), {std::exchange(region_, {}), true});
    for (Unit& unit : std::exchange(waiting_, {})) {
      for (const std::size_t index : unit.steps) state_[index] = State::done;
      done_.push_back(std::move(unit));
    }
    block_rows_ = 0;
  }

  const std::vector<Step>& steps_;
  bool grow_;
  std::vector<State> state_;
  std::vector<Unit> done_;
  std::vector<std::size_t> region_;
  Index block_rows_ = 0;
  std::vector<Unit> waiting_;
};

void note_positions(std::vector<Step>& steps, const std::vector<Unit>& units) {
  for (std::size_t position = 0; position < units.size(); ++position) {
    for (const std::size_t index : units[position].steps) steps[index].position = position;
  }
}

/// The sets of a region's steps that read nothing of each other.
std::vector<std::vector<std::size_t>> independent_parts(const std::vector<Step>& steps,
                                                        const Unit& region) {
  Partition connected(region.steps.size());
  for (std::size_t i = 0; i < region.steps.size(); ++i) {
    for (const Read& read : steps[region.steps[i]].reads) {
      const auto source = std::ranges::find(region.steps, read.source);
      if (source != region.steps.end()) connected.unite(i, source - region.steps.begin());
    }
  }
  std::vector<std::vector<std::size_t>> parts(region.steps.size());
  for (std::size_t i = 0; i < region.steps.size(); ++i)
    parts[connected.root(i)].push_back(region.steps[i]);
  std::erase(parts, std::vector<std::size_t>());
  return parts;
}

/// The position of the first other unit of their group that reads some steps, if they can wait.
std::optional<std::size_t> first_reader(const std::vector<Step>& steps,
                                        const std::vector<std::size_t>& part) {
  std::optional<std::size_t> first;
  for (const std::size_t index : part) {
    const Step& step = steps[index];
    if (step.role == Step::Role::partial_sum) return std::nullopt;
    for (const std::size_t reader : step.readers) {
      const std::size_t position = steps[reader].position;
      if (steps[reader].group == step.group && position != step.position)
        first = std::min(first.value_or(position), position);
    }
  }
  return first;
}

/// A step joins the region that is open when its turn comes, which may be long before it is needed,
/// as a slope is. Such parts move on to the region that reads them, and need not be stored.
void postpone_early_parts(std::vector<Step>& steps, std::vector<Unit>& units) {
  for (Unit& unit : units) {
    if (!unit.is_region) continue;
    for (const std::vector<std::size_t>& part : independent_parts(steps, unit)) {
      const std::optional<std::size_t> reader = first_reader(steps, part);
      if (!reader || !units[*reader].is_region ||
          units[*reader].steps.size() + part.size() > most_steps)
        continue;
      units[*reader].steps.insert(units[*reader].steps.begin(), part.begin(), part.end());
      for (const std::size_t index : part) steps[index].position = *reader;
      std::erase_if(unit.steps,
                    [&](std::size_t index) { return steps[index].position == *reader; });
    }
  }
  std::erase_if(units, [](const Unit& unit) { return unit.steps.empty(); });
}

}  // namespace

void form_regions(Schedule& schedule, bool grow) {
  Fusion fusion(schedule.steps, grow);
  for (StepGroup& group : schedule.groups) {
    group.units = fusion.units_of(group);
    note_positions(schedule.steps, group.units);
    if (grow) postpone_early_parts(schedule.steps, group.units);
    note_positions(schedule.steps, group.units);
    for (Unit& unit : group.units) {
      const Step& first = schedule.steps[unit.steps[0]];
      if (unit.is_region && unit.steps.size() == 1 &&
          first.expressible->prefers_its_kernel(first.node))
        unit.is_region = false;
    }
  }
}

}  // namespace weft::compiler
