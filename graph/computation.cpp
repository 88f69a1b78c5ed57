#include <weft/graph/computation.hpp>
#include <weft/graph/feeds.hpp>
#include <weft/graph/loop.hpp>
#include <weft/graph/preconditions.hpp>
#include <weft/graph/symbols.hpp>
#include <weft/graph/tuple.hpp>

#include <algorithm>
#include <set>

namespace weft {
namespace {

Graph graph_of(const std::vector<Value>& inputs, const std::vector<Value>& outputs,
               const Updates& updates) {
  if (!outputs.empty()) return outputs[0].graph();
  if (!updates.empty()) return updates[0].variable.graph();
  if (!inputs.empty()) return inputs[0].graph();
  fail("compile: there are no outputs and no updates");
}

/// Those of its shape, and those that it counts.
std::vector<Index> sizes_needed_by(const Value& value) {
  std::vector<Index> sizes(value.shape().begin(), value.shape().end());
  const auto add = [&](const auto& more) { sizes.insert(sizes.end(), more.begin(), more.end()); };
  if (const auto* loop = is_tuple(value) ? value.op_as<LoopOp>() : nullptr) {
    sizes.push_back(loop->course.steps);
    for (const Value& node : ancestors(loop->body.graph, loop->body.outputs))
      add(sizes_needed_by(node));
  } else if (value.op() != nullptr && value.node().inputs.empty()) {
    for (const Attribute& setting : value.op()->attributes().value_or(Attributes())) {
      if (const auto* shape = std::get_if<Shape>(&setting.value)) add(*shape);
    }
  }
  return sizes;
}

void require_known_sizes(const Value& value, const std::vector<Index>& given) {
  for (const Index size : sizes_needed_by(value)) {
    if (!is_symbolic(size) || std::ranges::count(given, size) > 0) continue;
    for (const Index symbol : symbols_in(size)) {
      if (std::ranges::count(given, symbol) > 0) continue;
      fail_at(value, "compile: {} needs {}, but no input has {} as an axis", value,
              symbol == batch ? "a number of rows" : "a size from the feeds", Size(symbol));
    }
  }
}

void check_inputs(const Computation& computation) {
  std::set<NodeId> listed;
  for (const Value& input : computation.inputs) {
    computation.graph.require_own(input, "compile");
    if (input.node().kind != Node::Kind::input) {
      fail_at(input, "compile: {} is not an input; only values from Graph::input can be fed",
              input);
    }
    if (!listed.insert(input.id()).second)
      fail_at(input, "compile: input {} is listed twice", input);
  }
  const std::vector<Index> given = symbols_given_by(computation.inputs);
  for (const Value& input : computation.inputs) require_known_sizes(input, given);
  for (const Value& value : ancestors(computation.graph, computation.results())) {
    if (value.node().kind == Node::Kind::input && !listed.contains(value.id())) {
      fail_at(value, "compile: input {} is needed but not fed; add it to the inputs", value);
    }
    require_known_sizes(value, given);
  }
}

}  // namespace

std::vector<Value> Computation::results() const {
  std::vector<Value> values = outputs;
  for (const Update& update : updates) values.push_back(update.next);
  return values;
}

bool Computation::updates_a_parameter() const {
  return std::ranges::any_of(updates, [](const Update& update) {
    return update.variable.node().kind == Node::Kind::parameter;
  });
}

Computation make_computation(const std::vector<Value>& inputs, const std::vector<Value>& outputs,
                             const Updates& updates) {
  return {graph_of(inputs, outputs, updates), inputs, outputs, updates};
}

void check_updates(const Graph& graph, const Updates& updates) {
  std::set<NodeId> updated;
  for (const auto& [variable, next] : updates) {
    graph.require_own(variable, "compile");
    graph.require_own(next, "compile");
    if (!variable.node().is_variable()) {
      fail_at(variable, "compile: {} is not a variable, so it cannot be updated", variable);
    }
    if (next.type() != variable.type()) {
      fail_at(next, "compile: variable {} holds {}, but its update {} is {}", variable.label(),
              variable.type(), next.label(), next.type());
    }
    if (!updated.insert(variable.id()).second) {
      fail_at(next, "compile: variable {} has two updates; combine them into one",
              variable.label());
    }
  }
}

void check(const Computation& computation) {
  for (const Value& output : computation.outputs) computation.graph.require_own(output, "compile");
  check_updates(computation.graph, computation.updates);
  check_inputs(computation);
}

}  // namespace weft
