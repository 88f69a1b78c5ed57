#include <weft/autodiff/adjoint.hpp>
#include <weft/autodiff/loops/scan_op.hpp>
#include <weft/graph/program.hpp>
#include <weft/graph/tuple.hpp>

#include <algorithm>

namespace weft::detail {
namespace {

/// The nodes of a body that its float outputs come from by way of floats, each after its inputs.
/// Rows that meet elsewhere, as they do to end the loop, pass each other no adjoint.
Inputs on_the_way_of_adjoints(const ScanOp& scan) {
  const Computation& body = scan.body;
  std::vector<bool> is_reached(body.graph.size());
  for (std::size_t i = 0; i < scan.first_saved(); ++i) is_reached[body.outputs[i].id()] = true;
  Inputs nodes;
  for (NodeId id = body.graph.size() - 1; id >= 0; --id) {
    const Value node = body.graph[id];
    if (!is_reached[id] || !(is_float(node.dtype()) || is_tuple(node))) continue;
    for (const NodeId input : node.node().inputs) is_reached[input] = true;
    nodes.push_back(node);
  }
  std::ranges::reverse(nodes);
  return nodes;
}

}  // namespace

std::vector<Type> ScanOp::infer_outputs(const Inputs& /*inputs*/) const {
  return output_types([&](std::size_t emitted) { return emitted_axes[emitted]; });
}

Kernel ScanOp::kernel(const Signature& signature) const {
  Graph graph(body.graph.dtype());
  Inputs inputs;
  for (const Type& type : signature.inputs)
    inputs.push_back(graph.input("input", type.shape, type.dtype));
  const auto whole = std::make_shared<ScanOp>(*this);
  whole->course.saved = 0;  // So that it writes every element.
  const Program program = compile(inputs, apply_tuple_op(whole, inputs), {}, {.training = true});
  return [program, types = signature.inputs](Operands at) {
    std::vector<Tensor> feeds;
    for (const Type& type : types) {
      const auto* bytes = at.input<std::byte>(feeds.size());
      std::copy_n(bytes, type.bytes(),
                  static_cast<std::byte*>(feeds.emplace_back(Tensor::uninitialized(type)).data()));
    }
    for (std::size_t i = 0; const Tensor& result : program(feeds))
      std::copy_n(static_cast<const std::byte*>(result.data()), result.type().bytes(),
                  at.output<std::byte>(i++));
  };
}

std::shared_ptr<const Op> ScanOp::with_sizes(const Sizes& sizes, const Inputs& /*inputs*/) const {
  const std::shared_ptr<LoopOp> exact =
      with_body(rewrite(body, [&](const Value& old, const Inputs& inputs, Graph& target) {
        return target.append(with_exact_sizes(old, inputs, sizes), inputs);
      }));
  exact->course.steps = sizes.of(course.steps);
  return exact;
}

std::shared_ptr<LoopOp> ScanOp::with_body(Computation other) const {
  auto changed = std::make_shared<ScanOp>(*this);
  changed->body = std::move(other);
  return changed;
}

bool ScanOp::keeps_apart(Index rows) const {
  const auto has_rows = [&](const Value& node) {
    return node.rank() > 0 && node.shape()[0] == rows;
  };
  std::vector<bool> is_by_rows(body.graph.size());
  for (std::size_t i = 0; i < course.first_captured(); ++i)
    is_by_rows[body.inputs[i].id()] = has_rows(body.inputs[i]);
  for (const Value& node : on_the_way_of_adjoints(*this)) {
    for (std::size_t i = 0; i < node.node().inputs.size(); ++i) {
      if (!is_by_rows[node.node().inputs[i]]) continue;
      const Traits traits = node.op()->traits();
      if (traits.random || (traits.view && i > 0)) continue;  // It is not read.
      if (!part_number(node) && !(has_rows(node) && keeps_rows_apart(node, i, {rows})))
        return false;
      is_by_rows[node.id()] = true;
    }
  }
  return std::ranges::all_of(std::span(body.outputs).first(course.states), [&](const Value& next) {
    return has_rows(next) || !is_by_rows[next.id()];
  });
}

int ScanOp::independent_axes(const Value& node, std::size_t input) const {
  const auto unsaved = std::span(emitted_axes).first(emitted_axes.size() - course.saved);
  const bool rows_are_first = input < course.first_captured() && node.input(input).rank() > 0 &&
                              (input < course.states || axis_of_input(input) > 0) &&
                              std::ranges::count(unsaved, 0) == 0;
  return rows_are_first && keeps_apart(node.input(input).shape()[0]) ? 1 : 0;
}

}  // namespace weft::detail
