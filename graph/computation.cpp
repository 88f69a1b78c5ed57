#include <weft/graph/computation.hpp>
#include <weft/graph/preconditions.hpp>
#include <weft/graph/transform.hpp>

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

void check_inputs(const Computation& computation) {
  std::set<NodeId> listed;
  bool has_rows = false;
  for (const Value& input : computation.inputs) {
    computation.graph.require_own(input, "compile");
    if (input.node().kind != Node::Kind::input) {
      fail_at(input, "compile: {} is not an input; only values from Graph::input can be fed",
              input);
    }
    if (!listed.insert(input.id()).second)
      fail_at(input, "compile: input {} is listed twice", input);
    has_rows = has_rows || input.shape().batch_first();
  }
  for (const Value& value : ancestors(computation.graph, computation.results())) {
    if (value.node().kind == Node::Kind::input && !listed.contains(value.id())) {
      fail_at(value, "compile: input {} is needed but not fed; add it to the inputs", value);
    }
    if (!has_rows && value.shape().has_batch()) {
      fail_at(value, "compile: {} needs a number of rows, but no input has a batch axis", value);
    }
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

void check(const Computation& computation) {
  for (const Value& output : computation.outputs) computation.graph.require_own(output, "compile");
  check_updates(computation.graph, computation.updates);
  check_inputs(computation);
}

Computation with_standing_updates(Computation computation, Updates waiting) {
  if (computation.updates.empty()) return computation;
  check_updates(computation.graph, computation.updates);
  std::set<NodeId> given;
  for (const Update& update : computation.updates) given.insert(update.variable.id());
  std::erase_if(waiting,
                [&](const Update& update) { return given.contains(update.variable.id()); });
  while (!waiting.empty()) {
    const std::vector<bool> read = ancestor_mask(computation.graph, computation.results());
    const auto due =
        std::stable_partition(waiting.begin(), waiting.end(),
                              [&](const Update& update) { return !read[update.variable.id()]; });
    if (due == waiting.end()) break;
    computation.updates.insert(computation.updates.end(), due, waiting.end());
    waiting.erase(due, waiting.end());
  }
  return computation;
}

Index check_feeds(const std::vector<Value>& inputs, const std::vector<Tensor>& feeds) {
  if (feeds.size() < inputs.size()) {
    fail_at(inputs[feeds.size()],
            "input {} was not fed: the program takes {} tensors, but was given {}",
            inputs[feeds.size()], inputs.size(), feeds.size());
  }
  if (feeds.size() > inputs.size()) {
    fail("the program takes {} tensors, but was given {}", inputs.size(), feeds.size());
  }
  const Value* counted = nullptr;
  Index rows = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Value& input = inputs[i];
    const Tensor& feed = feeds[i];
    if (feed.dtype() != input.dtype()) {
      fail_at(input, "input {} takes {}, but was fed {}; cast the tensor", input.label(),
              input.dtype(), feed.dtype());
    }
    const Index fed_rows = feed.shape().rank() > 0 ? feed.shape()[0] : 0;
    if (feed.shape() != input.shape().with_batch(fed_rows)) {
      fail_at(input, "input {} was fed a tensor of shape {}", input, feed.shape());
    }
    if (!input.shape().batch_first()) continue;
    if (counted != nullptr && fed_rows != rows) {
      fail_at(input, "input {} was fed {} rows, but {} was fed {}", input.label(), fed_rows,
              counted->label(), rows);
    }
    counted = &input;
    rows = fed_rows;
  }
  return rows;
}

}  // namespace weft
