#include <weft/graph/compile/passes.hpp>
#include <weft/graph/preconditions.hpp>
#include <weft/graph/transform.hpp>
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

/// Takes the side of each choice on the training flag that predicts, and drops what views only
/// carry.
Value for_prediction(const Value& old, const Inputs& inputs, Graph& target) {
  if (is_op(old, kinds::where) && old.input(0).node().kind == Node::Kind::training)
    return before_identity(broadcast_to(inputs[2], old.shape()));
  if (is_op(old, kinds::identity)) return inputs[0];
  const bool is_view = old.node().op && old.node().op->traits().view;
  return copy_node(old, is_view ? Inputs{inputs[0]} : inputs, target);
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
  using namespace onnx_writer;
  const Computation given = make_computation(inputs, outputs, {});
  check(given);
  const Computation computation = rewrite(compiler::restate(given), for_prediction);
  Builder builder;
  // Only nodes that depend on the inputs get a name. The others are computed here, when needed.
  std::vector<Name> names(computation.graph.size());
  std::vector<Name> computed(names.size());
  const auto name_of = [&](const Value& value) {
    if (!names[value.id()].empty()) return names[value.id()];
    if (computed[value.id()].empty())
      computed[value.id()] = builder.constant(compile({}, {value})()[0]);
    return computed[value.id()];
  };
  for (const Value& input : computation.inputs)
    names[input.id()] = builder.input(input.label(), input.type());
  for (const Value& node : ancestors(computation.graph, computation.outputs)) {
    const Inputs own = node.inputs();
    const bool varies =
        node.shape().has_symbols() || own.empty() || node.node().op->traits().random ||
        std::ranges::any_of(own, [&](const Value& input) { return !names[input.id()].empty(); });
    if (!node.node().op || !varies) continue;
    std::vector<Name> operands(own.size());
    std::ranges::transform(own, operands.begin(), name_of);
    names[node.id()] = translate(node, operands, builder);
  }
  for (std::size_t i = 0; i < outputs.size(); ++i)
    builder.output(outputs[i].label(), name_of(computation.outputs[i]), outputs[i].type());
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
