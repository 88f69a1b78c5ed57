#include <weft/autodiff/loops/builder.hpp>
#include <weft/autodiff/loops/scan.hpp>
#include <weft/graph/symbols.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>

namespace weft {
namespace {

using detail::Along;
using detail::LoopBuilder;
using detail::LoopResults;

/// One step, traced once, so that several loops can be made of it.
struct Step {
  /// It takes the states, the keys, the items and the captured Values, and gives the next states.
  Closure next;
  /// It takes the states and the captured Values.
  std::optional<Closure> ends;
  std::vector<Along> sequences;
  /// For each random op, the key that it reads in the first step. A further state counts on from
  /// it.
  Inputs keys;
};

Inputs operator+(Inputs first, const Inputs& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Inputs call(const Closure& closure, const Inputs& arguments) {
  const Inputs images =
      replay(closure.function, arguments + closure.captured, arguments[0].graph());
  Inputs results;
  for (const Value& output : closure.function.outputs) results.push_back(images[output.id()]);
  return results;
}

Index count_steps(const Inputs& sequences, const ScanOptions& options) {
  if (sequences.empty() && !options.steps)
    fail("scan: there are no sequences, so .steps must say how many steps to take");
  if (options.steps && *options.steps < 0) fail("scan: it cannot take {} steps", *options.steps);
  const auto length = [&](const Value& x) {
    return x.shape()[resolve_axis("scan", x, options.axis)];
  };
  const Index steps = options.steps ? *options.steps : length(sequences[0]);
  for (const Value& sequence : sequences) {
    if (length(sequence) == steps) continue;
    fail("scan: axis {2} of {0} has the size {1}, but {3} {4}", sequence, Size(length(sequence)),
         options.axis, options.steps ? ".steps is" : to_string(sequences[0]) + " has", Size(steps));
  }
  if (options.until && !is_symbolic(steps) && steps > std::numeric_limits<std::int32_t>::max())
    fail("scan: with .until, {} steps are past the limit of 2^31", steps);
  return steps;
}

/// The axis that a state gains in `each`. One with too few axes for that gains a last one.
int axis_in_each(const Value& state, int axis) {
  return std::clamp(axis < 0 ? axis + state.rank() + 1 : axis, 0, state.rank());
}

void require_next_state(const Inputs& state, const Inputs& next) {
  if (next.size() != state.size())
    fail("scan: the state has {} Values, but the body returns {}", state.size(), next.size());
  for (std::size_t i = 0; i < state.size(); ++i) {
    state[i].graph().require_own(next[i], "scan");
    if (next[i].type() == state[i].type()) continue;
    fail(
        "scan: state {} starts as {}, which is {}, but the body returns {}, which is {}; give both "
        "the same shape and type",
        i, state[i].label(), state[i].type(), next[i].label(), next[i].type());
  }
}

Step trace_step(const Inputs& first, const Inputs& sequences, const ScanBody& body,
                const ScanOptions& options) {
  Trace trace(first[0].graph());
  const auto stand_in_for = [&](const Value& start) {
    return trace.stand_in(start.type(), detail::name_for("state", start), start);
  };
  Step step;
  Inputs state;
  Inputs items;
  for (const Value& start : first) state.push_back(stand_in_for(start));
  for (const Value& whole : sequences) {
    step.sequences.push_back({whole, whole.shape().resolve(options.axis)});
    items.push_back(trace.stand_in(step.sequences.back().type_of_item(),
                                   detail::name_for("item", whole), whole));
  }
  Inputs next = body(state, items);
  require_next_state(first, next);
  trace.enclose(next);
  Inputs keys;
  next = detail::with_draws_apart(trace, next, {}, first + sequences, [&](const Value& key) {
    return keys.emplace_back(stand_in_for(step.keys.emplace_back(key)));
  });
  step.next = trace.close(state + keys + items, next);
  if (!options.until) return step;

  const Value ends = options.until(state);
  first[0].graph().require_own(ends, "scan");
  for (const Value& one : first) {
    if (one.rank() >= ends.rank() && one.shape().axes(0, ends.rank()) == ends.shape()) continue;
    fail("scan: .until gives {}, which is neither a scalar nor the leading axes of the state {}",
         ends, one);
  }
  for (const Value& node : trace.varying_ancestors({ends})) {
    if (std::ranges::binary_search(items, node, NodeOrder()))
      fail("scan: .until may read the state, but not {}; put what it needs into the state", node);
  }
  if (!trace.new_draws({ends}).empty())
    fail("scan: .until may not draw random numbers; draw them in the body, into the state");
  step.ends = trace.close(state, {ends});
  trace.enclose({ends});
  return step;
}

/// 1 in i32 if all rows have ended, and else 0.
Value have_all_ended(const Value& ends) {
  const Value going = unchecked_cast(equal(ends, 0), DType::f64);
  return unchecked_cast(equal(sum(going), 0), DType::i32);
}

/// Makes loops of a step. Their states are the user's and then the keys, and each emits the former.
struct Walker {
  /// All steps in one loop.
  [[nodiscard]] LoopResults plainly(const Inputs& first, const std::vector<Along>& sequences,
                                    Index steps) const {
    LoopBuilder loop(first[0].graph(), {.steps = steps, .reverse = reverse});
    Inputs state;
    Inputs items;
    for (const Value& start : first) state.push_back(loop.state(start));
    for (const Along& sequence : sequences) items.push_back(loop.item(sequence));
    Inputs next = call(step.next, state + items);
    for (std::size_t i = axes.size(); i < state.size(); ++i) loop.set_next(state[i], state[i] + 1);
    state.resize(axes.size());
    if (step.ends)
      end_early(loop, Inputs(first.begin(), first.begin() + std::ssize(axes)), state, next, steps);
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < state.size(); ++i) {
      loop.set_next(state[i], next[i]);
      places.push_back(loop.emit({next[i], axes[i]}));
    }
    LoopResults results = loop.finish();
    const Inputs emitted = std::exchange(results.emitted, {});
    for (std::size_t i = 0; i < state.size(); ++i) {
      results.emitted.push_back(step.ends ? held_after_the_end(emitted[places[i]], axes[i],
                                                               results.last[i], results.steps_taken)
                                          : emitted[places[i]]);
    }
    return results;
  }

  void end_early(LoopBuilder& loop, const Inputs& first, const Inputs& state, Inputs& next,
                 Index steps) const {
    const Value all_steps = element_count(first[0].graph(), {steps}, DType::i32);
    loop.limit_to(where(have_all_ended(call(*step.ends, first)[0]), 0, all_steps));
    if (step.ends->function.outputs[0].rank() > 0) {
      const Value has_ended = call(*step.ends, state)[0];
      for (std::size_t i = 0; i < next.size(); ++i)
        next[i] = where(along_rows(has_ended, state[i]), state[i], next[i]);
    }
    loop.stop_when(have_all_ended(call(*step.ends, next)[0]));
  }

  [[nodiscard]] Value held_after_the_end(const Value& each, int axis, const Value& last,
                                         const Value& taken) const {
    const Index steps = each.shape()[axis];
    Value turn = positions(each.graph(), steps);
    if (reverse) turn = element_count(each.graph(), {steps}, DType::i32) - 1 - turn;
    Shape along;
    for (int i = 0; i < each.rank(); ++i) along.push_back(i == axis ? steps : 1);
    return where(reshape(less(turn, taken), along), each, expand_dims(last, axis));
  }

  /// k loops of k steps, inside a loop that keeps only its states (Griewank 1992).
  [[nodiscard]] LoopResults in_segments(const Inputs& first, const std::vector<Along>& sequences,
                                        Size k) const {
    Graph graph = first[0].graph();
    LoopBuilder loop(graph, {.steps = k, .reverse = reverse});
    Inputs state;
    for (const Value& start : first) state.push_back(loop.state(start));
    std::vector<Along> segments;
    for (const auto& [whole, axis] : sequences) {
      const Shape cut =
          join(join(whole.shape().axes(0, axis), {k, k}), whole.shape().axes(axis + 1));
      segments.push_back({loop.item({reshape(whole, cut), axis}), axis});
    }
    const LoopResults inner = plainly(state, segments, k);
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < state.size(); ++i) {
      loop.set_next(state[i], inner.last[i]);
      if (i < axes.size()) places.push_back(loop.emit({inner.emitted[i], axes[i]}));
    }
    if (step.ends) {
      const Value taken = loop.state(graph.constant(0, DType::i32));
      loop.set_next(taken, taken + inner.steps_taken);
    }
    LoopResults results = loop.finish(true);
    if (step.ends) results.steps_taken = results.last.back();
    results.last.resize(state.size());
    const Inputs emitted = std::exchange(results.emitted, {});
    for (std::size_t i = 0; i < axes.size(); ++i)
      results.emitted.push_back(
          reshape(emitted[places[i]], inner_shape(emitted[places[i]].shape(), axes[i], k * k)));
    return results;
  }

  static Shape inner_shape(const Shape& shape, int axis, Index steps) {
    return join(join(shape.axes(0, axis), {steps}), shape.axes(axis + 2));
  }

  /// As many steps as make a square go in segments, and the few others in a plain loop after them.
  [[nodiscard]] LoopResults with_checkpoints(const Inputs& first, Index steps) const {
    const Size k = floor_root(steps);
    const Size rest = steps - k * k;
    const auto part = [&](Index from, Index count) {
      std::vector<Along> parts = step.sequences;
      for (auto& [whole, axis] : parts) whole = slice(whole, axis, from, Size(from) + count);
      return parts;
    };
    const LoopResults most = in_segments(first, part(reverse ? Index{rest} : 0, k * k), k);
    LoopResults all = plainly(most.last, part(reverse ? 0 : Index{k * k}, rest), rest);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      Inputs in_order{most.emitted[i], all.emitted[i]};
      if (reverse) std::swap(in_order[0], in_order[1]);
      all.emitted[i] = concatenate(in_order, axes[i]);
    }
    if (step.ends) all.steps_taken = most.steps_taken + all.steps_taken;
    return all;
  }

  const Step& step;
  bool reverse;
  /// For each state, as `axis_in_each`.
  std::vector<int> axes{};
};

}  // namespace

Scan scan(const Inputs& first_state, const Inputs& sequences, const ScanBody& body,
          const ScanOptions& options, std::source_location place) {
  const CallSite site(place);
  if (first_state.empty()) fail("scan: there is no state; for steps that need none, use vmap");
  if (!body) fail("scan: the body is empty");
  if (first_state[0].empty()) fail("scan: a Value is empty; assign it a node of the graph first");
  for (const Value& value : first_state + sequences)
    first_state[0].graph().require_own(value, "scan");
  const Index steps = count_steps(sequences, options);
  const Step step = trace_step(first_state, sequences, body, options);
  Walker walker{step, options.reverse};
  for (const Value& state : first_state) walker.axes.push_back(axis_in_each(state, options.axis));
  const Inputs first = first_state + step.keys;
  auto [last, each, taken] = options.checkpoint ? walker.with_checkpoints(first, steps)
                                                : walker.plainly(first, step.sequences, steps);
  last.resize(first_state.size());
  if (!options.until)
    taken = unchecked_cast(element_count(last[0].graph(), {steps}, DType::f64), DType::i32);
  return {std::move(last), std::move(each), std::move(taken)};
}

}  // namespace weft
