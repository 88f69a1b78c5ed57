// Puts each step in a stage. Threads wait for each other between stages, so there should be few. A
// step that needs only the same rows of its source shares that source's stage; one that needs all
// of them comes a stage later. Updates come last.
//
//     h = tanh(matmul(x, w));  d = h - y;        stage 1, by rows of x:  h, d
//     g = matmul(transpose(x), d);          ->   stage 2, by rows of w:  g, w - rate * g
//     w <- w - rate * g

#include <weft/graph/compile/schedule.hpp>

#include <algorithm>

namespace weft::compiler {
namespace {

/// The stages that must pass between a step and its reader: 0 if one task can run both, else 1.
int gap(const Schedule& schedule, const Step& reader, const Read& read) {
  if (follows_tiles(schedule, reader, read) || reader.role == Step::Role::further_output) return 0;
  // A costly whole step keeps to itself, so that independent ones become separate tasks.
  const auto is_light = [](const Step& step) {
    return step.rows == 0 && step.cost < cost_worth_sharing;
  };
  return is_light(reader) && is_light(schedule.steps[read.source]) ? 0 : 1;
}

/// As late as possible, which gathers the updates in the last stage, after every read of the old
/// values. What can throw ends a stage sooner, before any variable is written. An update that can
/// throw has no such choice, and `place` backs up what is written beside it.
void delay(Schedule& schedule) {
  std::vector<Step>& steps = schedule.steps;
  const bool writes =
      std::any_of(steps.begin(), steps.end(), [](const Step& step) { return step.updates; });
  int first = 0;  // Stages count down from 0 until their number is known.
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (step->role == Step::Role::leaf) continue;
    if (writes && !step->traits.never_throws && !step->updates)
      step->stage = std::min(step->stage, -1);
    first = std::min(first, step->stage);
    for (const Read& read : step->reads) {
      int& stage = steps[read.source].stage;
      stage = std::min(stage, step->stage - gap(schedule, *step, read));
    }
  }
  for (Step& step : steps) step.stage = step.role == Step::Role::leaf ? -1 : step.stage - first;
}

/// Moves each step that follows another's tiles back to it, to use them while they are in cache.
void advance(Schedule& schedule) {
  for (Step& step : schedule.steps) {
    int earliest = 0;
    bool follows = false;
    for (const Read& read : step.reads) {
      const Step& source = schedule.steps[read.source];
      if (source.role == Step::Role::leaf) continue;
      earliest = std::max(earliest, source.stage + gap(schedule, step, read));
      follows = follows || follows_tiles(schedule, step, read);
    }
    if (follows || step.role == Step::Role::further_output) step.stage = earliest;
  }
}

}  // namespace

bool follows_tiles(const Schedule& schedule, const Step& reader, const Read& read) {
  const Step& source = schedule.steps[read.source];
  return read.cut && source.role != Step::Role::partial_sum && !source.writes_whole &&
         source.rows == reader.rows;
}

void assign_stages(Schedule& schedule) {
  if (schedule.serial) return;
  delay(schedule);
  advance(schedule);
}

}  // namespace weft::compiler
