// Fusion. It gathers the steps that can say what they compute into regions, each of which becomes
// one kernel, so that most of their results are never stored. It asks only who reads whom, so
// forward, backward and update steps are all alike to it, and so are all spellings of a formula.
//
//     g = matmul(x, d);  m = b1 m + c1 g;        g = matmul(x, d);
//     v = b2 v + c2 g g;                    ->   one region that reads g, m, v and w,
//     w = w - rate m / (sqrt(v) + e)             and stores m, v and w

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
    while (++index < steps_.size() && steps_[index].role == Step::Role::further_output)
      unit.steps.push_back(index);
    return unit;
  }

  void close_region() {
    const bool is_plain =
        region_.size() == 1 && steps_[region_[0]].expressible->prefers_its_kernel();
    if (!region_.empty())
      waiting_.insert(waiting_.begin(), {std::exchange(region_, {}), !is_plain});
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

}  // namespace

void form_regions(Schedule& schedule, bool grow) {
  Fusion fusion(schedule.steps, grow);
  for (StepGroup& group : schedule.groups) {
    group.units = fusion.units_of(group);
    for (std::size_t position = 0; position < group.units.size(); ++position) {
      for (const std::size_t index : group.units[position].steps)
        schedule.steps[index].position = position;
    }
  }
}

}  // namespace weft::compiler
