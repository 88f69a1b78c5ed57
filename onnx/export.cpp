#include <weft/graph/compile/passes.hpp>
#include <weft/graph/loop.hpp>
#include <weft/graph/preconditions.hpp>
#include <weft/graph/tuple.hpp>
#include <weft/onnx/convolution.hpp>
#include <weft/onnx/export.hpp>
#include <weft/onnx/translate.hpp>
#include <weft/ops/builtin.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/patterns.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

using onnx_writer::Builder;
using onnx_writer::Name;

/// Takes the side of each choice on the training flag that predicts, and drops what views only
/// carry. In the body of a loop, `flags` are the inputs that are that flag.
Computation for_prediction(const Computation& computation, const Inputs& flags = {}) {
  const auto is_flag = [&](const Value& node) {
    return node.node().kind == Node::Kind::training ||
           std::ranges::any_of(flags, [&](const Value& flag) { return flag.is(node); });
  };
  return rewrite(computation, [&](const Value& old, const Inputs& inputs, Graph& target) {
    if (is_op(old, kinds::where) && is_flag(old.input(0)))
      return before_identity(broadcast_to(inputs[2], old.shape()));
    const auto enter = [&](const Computation& body) {
      Inputs inner;
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (is_flag(before_identity(old.input(i)))) inner.push_back(body.inputs[i]);
      }
      return for_prediction(body, inner);
    };
    if (is_op(old, kinds::identity)) return inputs[0];
    if (is_op(old, kinds::convolution) && !onnx_writer::is_plain_convolution(old))
      return onnx_writer::convolution_in_steps(copy_node(old, inputs, target));
    const bool is_view = old.node().op && old.node().op->traits().view;
    return target.append(with_body_changed(old.node(), enter),
                         is_view ? Inputs{inputs[0]} : inputs);
  });
}

std::vector<Name> write_nodes(const Computation& computation, const std::vector<Name>& inputs,
                              Builder& builder);

std::vector<Name> write_loop(const Value& node, const std::vector<Name>& operands,
                             Builder& builder) {
  const auto& loop = *node.op_as<Loop>();
  const Course& course = loop.course;
  if (course.limit)
    fail_at(node, "to_onnx: {} may end early, so it cannot be exported", node.label());
  const auto captured = operands.begin() + static_cast<Index>(course.first_captured());
  Builder::Loop form{{operands.begin(), captured}, course.states, course.reverse, {}, {}};
  for (std::size_t i = 0; i < form.inputs.size(); ++i)
    form.step_inputs.push_back(loop.body.inputs[i].type());
  for (const Value& output : loop.body.outputs) form.step_outputs.push_back(output.type());
  if (course.sequences == 0) {  // ONNX counts steps by a sequence alone.
    form.inputs.push_back(builder.node("ConstantOfShape", {builder.size(course.steps)}));
    form.step_inputs.emplace_back();
  }
  return builder.scan(form, [&](std::vector<Name> arguments) {
    arguments.resize(course.first_captured());
    arguments.insert(arguments.end(), captured, operands.end());
    return write_nodes(loop.body, arguments, builder);
  });
}

/// Gives the names of the outputs.
std::vector<Name> write_nodes(const Computation& computation, const std::vector<Name>& inputs,
                              Builder& builder) {
  // Only nodes that depend on the inputs get names. The others are computed here, when needed.
  std::vector<std::vector<Name>> names(computation.graph.size());
  std::vector<Name> computed(names.size());
  const auto names_of = [&](const Inputs& values) {
    std::vector<Name> found;
    for (const Value& value : values) {
      if (names[value.id()].empty() && computed[value.id()].empty())
        computed[value.id()] = builder.constant(compile({}, {value})()[0]);
      found.push_back(names[value.id()].empty() ? computed[value.id()] : names[value.id()][0]);
    }
    return found;
  };
  for (std::size_t i = 0; i < inputs.size(); ++i) names[computation.inputs[i].id()] = {inputs[i]};
  for (const Value& node : ancestors(computation.graph, computation.outputs)) {
    if (!node.node().op) continue;
    const Inputs own = node.inputs();
    const auto varies = [&](const Value& input) { return !names[input.id()].empty(); };
    if (node.op_as<Loop>() != nullptr) {
      names[node.id()] = write_loop(node, names_of(own), builder);
    } else if (part_number(node) && varies(own[0])) {
      names[node.id()] = {names[own[0].id()][*part_number(node)]};
    } else if (node.shape().has_symbols() || own.empty() || node.op()->traits().random ||
               std::ranges::any_of(own, varies)) {
      names[node.id()] = {onnx_writer::translate(node, names_of(own), builder)};
    }
  }
  return names_of(computation.outputs);
}

/// One member of each field, as an f64 constant.
Value constants(Graph graph, const std::vector<Field>& fields,
                const std::function<double(const Field&)>& member) {
  std::vector<double> numbers(fields.size());
  std::ranges::transform(fields, numbers.begin(), member);
  return graph.constant(Tensor::from(numbers, {numbers.size()}));
}

/// f32, unless rounding a column to it would move the scaled values by more than 1e-4, as it would
/// those of times in seconds.
DType type_that_holds(const std::vector<Field>& fields, bool are_targets) {
  const auto is_rounded = [&](const Field& field) {
    const auto is_exact = [](const auto& value) {
      return value.first == static_cast<float>(value.first);
    };
    if (!are_targets && !field.values.empty() && std::ranges::all_of(field.values, is_exact))
      return false;
    const double factor = field.inner_spread > 0 ? 1 / field.inner_spread : field.factor;
    return std::abs(field.centre) * 0x1p-24 * factor > 1e-4 ||
           std::abs(field.centre) + 100 * field.deviation > std::numeric_limits<float>::max() ||
           field.factor > 1e30;
  };
  return std::ranges::any_of(fields, is_rounded) ? DType::f64 : DType::f32;
}

std::map<std::string, std::string> metadata_of(const Model& model) {
  using Json = nlohmann::ordered_json;
  const Schema& schema = model.schema();
  Json columns = Json::array();
  for (const Field& field : schema.inputs)
    columns.push_back({{"name", field.name}, {"levels", field.levels}});
  const auto names = [](const std::vector<Field>& fields) {
    Json list = Json::array();
    for (const Field& field : fields) list.push_back(field.name);
    return list.dump();
  };
  std::map<std::string, std::string> metadata{{"model", model.kind()},
                                              {"task", to_string(schema.task)},
                                              {"columns", columns.dump()},
                                              {"features", names(schema.features())},
                                              {"targets", names(schema.targets)}};
  if (schema.has_labels()) metadata["labels"] = Json(schema.labels()).dump();
  if (const auto units = model.trained().tensors.find("unit_labels");
      units != model.trained().tensors.end()) {
    metadata["unit_labels"] = Json(units->second.to_vector<std::int32_t>()).dump();
  }
  return metadata;
}

}  // namespace

std::string to_onnx(const std::vector<Value>& inputs, const std::vector<Value>& outputs,
                    const std::map<std::string, std::string>& metadata) {
  const Computation given = make_computation(inputs, outputs, {});
  check(given);
  Builder builder;
  std::vector<Name> names;
  for (const Value& input : inputs) names.push_back(builder.input(input.label(), input.type()));
  names = write_nodes(compiler::expand_loops(for_prediction(compiler::restate(given)), false),
                      names, builder);
  for (std::size_t i = 0; i < outputs.size(); ++i)
    builder.output(outputs[i].label(), names[i], outputs[i].type());
  return builder.finish(metadata);
}

std::string to_onnx(const Model& model) {
  const Schema& schema = model.schema();
  const std::vector<Field> features = schema.features();
  Graph graph;
  const Value input =
      graph.input("input", {batch, schema.width()}, type_that_holds(features, false));
  const Value wide = cast(input, DType::f64);
  const Value known = where(equal(input, input), wide, constants(graph, features, &Field::mean));
  const Value scaled = (known - constants(graph, features, &Field::centre)) *
                       constants(graph, features, &Field::factor);
  const Outputs results = model.outputs(cast(scaled, DType::f32));

  std::vector<Value> outputs{results.prediction};
  if (schema.task == Task::regress) {
    const Value spread = constants(graph, schema.targets, [](const Field& field) {
      return field.factor == 0 ? 0 : 1 / field.factor;
    });
    outputs[0] = cast(
        cast(outputs[0], DType::f64) * spread + constants(graph, schema.targets, &Field::centre),
        type_that_holds(schema.targets, true));
  }
  outputs[0].named("prediction");
  if (!results.log_probabilities.empty())
    outputs.push_back(exp(results.log_probabilities).named("probabilities"));
  return to_onnx({input}, outputs, metadata_of(model));
}

}  // namespace weft
