#include <weft/autodiff/loops/builder.hpp>
#include <weft/graph/liveness.hpp>
#include <weft/graph/substitute.hpp>
#include <weft/graph/tuple.hpp>
#include <weft/ops/builtin.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>
#include <set>

namespace weft::detail {
namespace {

bool is_number(const Value& node) {
  return node.node().kind == Node::Kind::constant && node.shape().elements() == 1;
}

/// The nodes that a step computes. A `custom_gradient` also holds its rule as nodes, which must
/// stay formulas.
Inputs computed_nodes(Trace& trace, const Inputs& results) {
  Inputs nodes = trace.varying_ancestors(results);
  std::set<NodeId> read;
  for (const Value& result : results) read.insert(result.id());
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    const std::vector<NodeId>& inputs = node->node().inputs;
    if (read.contains(node->id()))
      read.insert(inputs.begin(), reads_only_its_first(*node) ? inputs.begin() + 1 : inputs.end());
  }
  std::erase_if(nodes, [&](const Value& node) { return !read.contains(node.id()); });
  return nodes;
}

}  // namespace

LoopBuilder::LoopBuilder(Graph graph, const Course& course)
    : trace_(std::move(graph)),
      course_{.steps = course.steps, .reverse = course.reverse, .retraces = course.retraces} {}

Value LoopBuilder::state(const Value& first) {
  Value stand_in = trace_.stand_in(first.type(), name_for("state", first), first);
  states_.push_back({first, stand_in, stand_in});
  return stand_in;
}

std::size_t LoopBuilder::place_of(const Value& state) const {
  return std::ranges::find_if(states_, [&](const State& one) { return one.stand_in.is(state); }) -
         states_.begin();
}

void LoopBuilder::set_next(const Value& state, const Value& next) {
  states_[place_of(state)].next = next;
}

Value LoopBuilder::item(const Along& sequence) {
  sequences_.push_back(
      {sequence,
       trace_.stand_in(sequence.type_of_item(), name_for("item", sequence.value), sequence.value)});
  return sequences_.back().stand_in;
}

std::size_t LoopBuilder::emit(const Along& result) {
  const auto twin = std::ranges::find_if(emitted_, [&](const Along& one) {
    return one.value.is(result.value) && one.axis == result.axis;
  });
  if (twin != emitted_.end()) return twin - emitted_.begin();
  emitted_.push_back(result);
  return emitted_.size() - 1;
}

Inputs LoopBuilder::results() const {
  Inputs all;
  for (const State& state : states_) all.push_back(state.next);
  if (!stop_.empty()) all.push_back(stop_);
  for (const Along& result : emitted_) all.push_back(result.value);
  return all;
}

void LoopBuilder::save_for_gradients(bool spares_memory) {
  const std::size_t unsaved = emitted_.size();
  Inputs offered;
  for (const Value& node : spares_memory ? Inputs() : computed_nodes(trace_, results())) {
    if (is_tuple(node)) {
      for (const Value& part : parts_of(node)) offered.push_back(part);
    } else if (!part_number(node) && node.op() != nullptr && !node.op()->traits().view) {
      offered.push_back(node);
    }
  }
  for (const State& state : states_) emitted_.push_back({state.stand_in});
  for (const Value& node : offered) {
    if (node.rank() < Shape::max_rank) emitted_.push_back({node});
  }
  course_.saved = emitted_.size() - unsaved;
}

LoopBuilder::Closed LoopBuilder::close(
    const std::function<Closure(const Inputs&, const Inputs&)>& closure_of) {
  const Inputs outputs = results();
  const Inputs read = trace_.varying_ancestors(outputs);
  std::erase_if(sequences_, [&](const Sequence& sequence) {
    return !std::ranges::binary_search(read, sequence.stand_in, NodeOrder());
  });
  Inputs stand_ins;
  Inputs inputs;
  for (const State& state : states_) {
    stand_ins.push_back(state.stand_in);
    inputs.push_back(state.first);
  }
  for (const Sequence& sequence : sequences_) {
    stand_ins.push_back(sequence.stand_in);
    inputs.push_back(sequence.whole.value);
  }
  Course course = course_;
  course.states = states_.size();
  course.sequences = sequences_.size();
  course.stops = !stop_.empty();
  if (!limit_.empty()) {
    course.limit = inputs.size();
    stand_ins.push_back(trace_.stand_in(limit_.type(), "limit", limit_));
    inputs.push_back(limit_);
  }
  auto [body, captured] = closure_of(stand_ins, outputs);
  inputs.insert(inputs.end(), captured.begin(), captured.end());
  return {course, std::move(body), std::move(inputs)};
}

LoopResults LoopBuilder::apply(std::shared_ptr<const LoopOp> op, const Inputs& inputs) const {
  const Course course = op->course;
  const Inputs parts = parts_of(Graph(trace_.graph()).apply(std::move(op), inputs));
  const auto at = [&](std::size_t i) { return parts.begin() + static_cast<Index>(i); };
  return {{at(0), at(course.states)},
          {at(course.first_emitted()), parts.end()},
          course.stops ? parts[course.states] : Value()};
}

LoopResults LoopBuilder::finish(bool spares_memory) {
  save_for_gradients(spares_memory);
  auto [course, body, inputs] = close(std::bind_front(&Trace::close, &trace_));
  auto op = std::make_shared<ScanOp>(course, std::move(body));
  for (const Sequence& sequence : sequences_) op->sequence_axes.push_back(sequence.whole.axis);
  for (const Along& result : emitted_) op->emitted_axes.push_back(result.axis);
  op->spares_memory = spares_memory;
  return apply(std::move(op), inputs);
}

LoopResults LoopBuilder::finish_to_run(std::size_t saved) {
  course_.saved = saved;
  // Inside, these take no memory.
  const std::function<bool(const Value&)> is_copied = [&](const Value& node) {
    return is_number(node) || is_op(node, kinds::broadcast_to) ||
           (is_op(node, kinds::identity, kinds::reshape) && is_number(node.input(0)));
  };
  auto [course, body, inputs] = close([&](const Inputs& stand_ins, const Inputs& outputs) {
    return trace_.close_around_what_varies(stand_ins, outputs, is_copied);
  });
  return apply(std::make_shared<Loop>(course, std::move(body)), inputs);
}

Inputs with_draws_apart(const Trace& trace, const Inputs& results, const Shape& shape,
                        const Inputs& sources,
                        const std::function<Value(const Value& keys)>& stand_in_for) {
  std::vector<Substitution> keys;
  for (const Value& draw : trace.new_draws(results)) {
    const bool is_tied = draw.node().inputs.size() > 1;
    keys.push_back({draw.input(0),
                    stand_in_for(draw_keys(draw.input(0), shape, is_tied ? sources : Inputs()))});
  }
  return keys.empty() ? results : substitute_all(results, keys, Draws::shared);
}

std::string name_for(std::string_view part, const Value& source) {
  const std::string& name = source.node().name;
  return name.empty() ? fmt::format("{}#{}", part, source.graph().size())
                      : fmt::format("{} of {}", part, name);
}

}  // namespace weft::detail
