#include <weft/autodiff/check/stopped.hpp>
#include <weft/autodiff/loops/builder.hpp>
#include <weft/graph/tuple.hpp>
#include <weft/ops/builtin.hpp>
#include <weft/ops/identity.hpp>

#include <algorithm>

namespace weft {
namespace {

using detail::ScanOp;

bool stops_inside(const Value& node) {
  const auto* scan = node.op_as<ScanOp>();
  return scan != nullptr && std::ranges::any_of(ancestors(scan->body.graph, scan->body.outputs),
                                                [](const Value& inner) {
                                                  return is_op(inner, kinds::stop_gradient) ||
                                                         stops_inside(inner);
                                                });
}

/// A RewriteRule. `held_for` gives the twin of an old node that is computed from fixed inputs.
class Twinning {
 public:
  explicit Twinning(std::function<Value(const Value& old, const Value& image)> held_for)
      : held_for_(std::move(held_for)) {}

  Value operator()(const Value& old, const Inputs& inputs, Graph& target) {
    if (is_op(old, kinds::stop_gradient)) return held_for_(old.input(0), inputs[0]);
    if (const auto part = part_number(old); part && outputs_.contains(old.node().inputs[0]))
      return outputs_.at(old.node().inputs[0])[*part];
    if (!stops_inside(old)) return copy_node(old, inputs, target);
    Inputs held;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      held.push_back(held_for_(old.input(i), inputs[i]));
    return (outputs_[old.id()] = twinned(*old.op_as<ScanOp>(), inputs, held))[0];
  }

 private:
  static Inputs twinned(const ScanOp& scan, Inputs moved, Inputs held) {
    const Course& course = scan.course;
    const Graph graph = moved[0].graph();
    detail::LoopBuilder loop(graph, course);
    if (course.limit) loop.limit_to(moved[*course.limit]);
    for (Inputs* inputs : {&moved, &held}) {
      for (std::size_t i = 0; i < course.first_captured(); ++i) {
        Value& input = (*inputs)[i];
        input = i < course.states ? loop.state(input) : loop.item({input, scan.axis_of_input(i)});
      }
    }
    const Inputs twins = replay(scan.body, held, graph);
    const Inputs images =
        replay(scan.body, moved, graph,
               Twinning([&](const Value& old, const Value&) { return twins[old.id()]; }));
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < scan.body.outputs.size(); ++i) {
      const NodeId output = scan.body.outputs[i].id();
      if (i < course.states) {
        loop.set_next(moved[i], images[output]);
        loop.set_next(held[i], twins[output]);
      } else if (i < course.first_emitted()) {
        loop.stop_when(images[output]);
      } else {
        places.push_back(loop.emit({images[output], scan.axis_of_output(i)}));
      }
    }
    auto [outputs, emitted, taken] = loop.finish();
    outputs.resize(course.states);
    if (course.stops) outputs.push_back(taken);
    for (const std::size_t place : places) outputs.push_back(emitted[place]);
    return outputs;
  }

  std::function<Value(const Value& old, const Value& image)> held_for_;
  std::map<NodeId, Inputs> outputs_;
};

}  // namespace

Inputs with_loops_stopped_apart(const Inputs& values) {
  Graph graph = values.at(0).graph();
  Twinning twinning([](const Value&, const Value& image) { return stop_gradient(image); });
  Inputs images(graph.size());
  for (const Value& old : ancestors(graph, values)) {
    Inputs inputs = old.inputs();
    for (Value& input : inputs) input = images[input.id()];
    const bool stays = same_nodes(inputs, old.inputs()) && !stops_inside(old);
    images[old.id()] = stays ? old : twinning(old, inputs, graph);
  }
  Inputs results;
  for (const Value& value : values) results.push_back(images[value.id()]);
  return results;
}

}  // namespace weft
