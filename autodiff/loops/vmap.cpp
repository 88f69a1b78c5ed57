// Rewrites the nodes of a function for one row into nodes for all rows. Each op has its own rule,
// and one without runs in a loop over the rows.
//
//     tanh(matmul(row [4], w))   ->   tanh(matmul(x [batch, 4], w))

#include <weft/autodiff/custom_gradient.hpp>
#include <weft/autodiff/loops/builder.hpp>
#include <weft/autodiff/loops/mapping.hpp>
#include <weft/autodiff/loops/vmap.hpp>
#include <weft/graph/tuple.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/identity.hpp>

#include <algorithm>
#include <map>

namespace weft {
namespace {

using detail::LoopBuilder;
using detail::LoopResults;
using detail::ScanOp;

/// A node or an input for all rows. It has an axis for them only if it differs among them.
struct Mapped {
  Value value;
  bool has_rows = false;

  [[nodiscard]] Value for_each_of(Index rows) const {
    return has_rows ? value : broadcast_to(value, join({rows}, value.shape()));
  }
};

std::vector<Mapped> map_function(const Computation& function, const std::vector<Mapped>& inputs,
                                 const Inputs& results, Index rows, Graph graph);

/// The way that any op can go: one row at a time.
Inputs in_a_loop(const Value& node, const std::vector<Mapped>& inputs,
                 const std::vector<bool>& used, Index rows, Graph graph) {
  LoopBuilder loop(graph, {.steps = rows});
  Inputs own;
  for (const auto& [value, has_rows] : inputs) own.push_back(has_rows ? loop.item({value}) : value);
  const Value copy = copy_node(node, own, graph);
  const Inputs outputs = is_tuple(copy) ? parts_of(copy) : Inputs{copy};
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < outputs.size(); ++i)
    places.push_back(used[i] ? loop.emit({outputs[i]}) : 0);
  const Inputs emitted = loop.finish().emitted;
  Inputs results;
  for (const std::size_t place : places) results.push_back(emitted[place]);
  return results;
}

/// One loop whose states have rows.
Inputs map_scan(const ScanOp& scan, const std::vector<Mapped>& inputs,
                const std::vector<bool>& used, Index rows, const Graph& graph) {
  const Course& course = scan.course;
  LoopBuilder loop(graph, course);
  std::vector<Mapped> own = inputs;
  for (std::size_t i = 0; i < course.first_captured(); ++i) {
    own[i] = i < course.states
                 ? Mapped{loop.state(inputs[i].for_each_of(rows)), true}
                 : Mapped{loop.item({inputs[i].value,
                                     scan.axis_of_input(i) + (inputs[i].has_rows ? 1 : 0)}),
                          inputs[i].has_rows};
  }
  if (course.limit) loop.limit_to(inputs[*course.limit].value);
  Inputs wanted;
  for (std::size_t i = 0; i < used.size(); ++i) {
    if (i < course.states || used[i]) wanted.push_back(scan.body.outputs[i]);
  }
  const std::vector<Mapped> images = map_function(scan.body, own, wanted, rows, graph);
  std::vector<std::size_t> places(used.size());
  for (std::size_t i = 0, next = 0; i < used.size(); ++i) {
    if (i < course.states) {
      loop.set_next(own[i].value, images[next++].for_each_of(rows));
    } else if (used[i]) {
      places[i] = loop.emit({images[next++].for_each_of(rows), scan.axis_of_output(i) + 1});
    }
  }
  const LoopResults results = loop.finish(scan.spares_memory);
  Inputs outputs = results.last;
  for (std::size_t i = course.states; i < used.size(); ++i)
    outputs.push_back(used[i] ? results.emitted[places[i]] : Value());
  return outputs;
}

Inputs map_node(const Value& node, const std::vector<Mapped>& inputs, const std::vector<bool>& used,
                Index rows, const Graph& graph) {
  // Rows that take different numbers of steps cannot go together.
  const auto* scan = node.op_as<ScanOp>();
  if (scan != nullptr && !scan->course.stops &&
      !(scan->course.limit && inputs[*scan->course.limit].has_rows))
    return map_scan(*scan, inputs, used, rows, graph);
  Inputs values;
  std::vector<bool> is_mapped;
  for (const auto& [value, has_rows] : inputs) {
    values.push_back(value);
    is_mapped.push_back(has_rows);
  }
  const Value all = detail::map_by_rule(node, values, is_mapped, rows);
  if (all.empty()) return in_a_loop(node, inputs, used, rows, graph);
  if (!is_tuple(node)) return {all};
  const Value tuple = part_number(all) ? all.input(0) : all;
  if (tuple.node().further_types.size() != node.node().further_types.size())
    fail("the vmap rule of {} must give the first output of an op with as many", node.label());
  return parts_of(tuple);
}

std::vector<Mapped> map_function(const Computation& function, const std::vector<Mapped>& inputs,
                                 const Inputs& results, Index rows, Graph graph) {
  const std::vector<Value> nodes = ancestors(function.graph, results);
  // For each node, its outputs: which are used, and their images. Only a tuple has more than one.
  std::vector<std::vector<bool>> used(function.graph.size());
  for (const Value& node : nodes) {
    used[node.id()].resize(1 + node.node().further_types.size());
    used[node.id()][0] = true;
    if (const auto part = part_number(node)) used[node.node().inputs[0]][*part] = true;
  }
  std::vector<std::vector<Mapped>> images(function.graph.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) images[function.inputs[i].id()] = {inputs[i]};
  for (const Value& node : nodes) {
    std::vector<Mapped>& image = images[node.id()];
    if (const auto part = part_number(node)) image = {images[node.node().inputs[0]][*part]};
    if (!image.empty()) continue;
    const CallSite site(node.node().place);
    std::vector<Mapped> own;
    for (const NodeId input : node.node().inputs) own.push_back(images[input][0]);
    // A rule of the user's is for one row, even if all rows have the same value.
    if (std::ranges::any_of(own, &Mapped::has_rows) || detail::is_part_of_a_rule(node)) {
      for (const Value& output : map_node(node, own, used[node.id()], rows, graph))
        image.push_back({output, true});
      continue;
    }
    Inputs values;
    for (const Mapped& input : own) values.push_back(input.value);
    const Value copy = copy_node(node, values, graph);
    for (const Value& output : is_tuple(copy) ? parts_of(copy) : Inputs{copy})
      image.push_back({output});
  }
  std::vector<Mapped> mapped;
  for (const Value& result : results) mapped.push_back(images[result.id()][0]);
  return mapped;
}

Index count_rows(const Inputs& inputs) {
  if (inputs.empty()) fail("vmap: there are no inputs");
  if (inputs[0].empty()) fail("vmap: a Value is empty; assign it a node of the graph first");
  for (const Value& input : inputs) {
    inputs[0].graph().require_own(input, "vmap");
    if (input.rank() == 0) fail("vmap: {} has no rows; let the function use it as it is", input);
    if (input.shape()[0] != inputs[0].shape()[0])
      fail("vmap: {} and {} differ in their rows", inputs[0], input);
  }
  return inputs[0].shape()[0];
}

}  // namespace

Value detail::map_by_rule(const Value& node, const Inputs& inputs,
                          const std::vector<bool>& is_mapped, Index rows) {
  const auto for_each_row = [&](std::size_t i) {
    return Mapped{inputs.at(i), is_mapped[i]}.for_each_of(rows);
  };
  Value all = node.op()->vmap({node, inputs, is_mapped, rows, for_each_row});
  const Type wanted{join({rows}, node.shape()), node.dtype()};
  if (!all.empty() && all.type() != wanted)
    fail("the vmap rule of {} gave {}, and not {}", node.label(), all.type(), wanted);
  return all;
}

Inputs vmap(const std::function<Inputs(const Inputs& row)>& function, const Inputs& inputs,
            std::source_location place) {
  const CallSite site(place);
  if (!function) fail("vmap: the function is empty");
  const Index rows = count_rows(inputs);
  const Graph graph = inputs[0].graph();
  Trace trace(graph);
  Inputs stand_ins;
  std::vector<Mapped> arguments;
  const auto add_input = [&](const Value& all) {
    arguments.push_back({all, true});
    return stand_ins.emplace_back(
        trace.stand_in({all.shape().axes(1), all.dtype()}, detail::name_for("row", all), all));
  };
  std::ranges::for_each(inputs, add_input);
  Inputs results = function(Inputs(stand_ins));
  for (const Value& result : results) graph.require_own(result, "vmap");
  trace.enclose(results);
  results = detail::with_draws_apart(trace, results, {rows}, inputs, add_input);
  const auto [traced, captured] = trace.close(stand_ins, results);
  for (const Value& value : captured) arguments.push_back({value});
  results.clear();
  for (const Mapped& result : map_function(traced, arguments, traced.outputs, rows, graph))
    results.push_back(identity(result.for_each_of(rows)));
  return results;
}

Value vmap(const std::function<Value(const Inputs& row)>& function, const Inputs& inputs,
           std::source_location place) {
  if (!function) fail("vmap: the function is empty");
  return vmap([&](const Inputs& row) { return Inputs{function(row)}; }, inputs, place)[0];
}

}  // namespace weft
