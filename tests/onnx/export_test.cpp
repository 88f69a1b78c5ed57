// If WEFT_ONNX_CASES names a folder, the op cases are also left there for scripts/check_onnx.py.

#include <weft/models/selection/catalog.hpp>
#include <weft/onnx/export.hpp>

#include <onnx/checker.h>

#include <algorithm>
#include <cstdlib>

#include "cli/command.hpp"
#include "ops/cases.hpp"

namespace weft::test {
namespace {

onnx::ModelProto checked(const std::string& bytes) {
  onnx::ModelProto model;
  REQUIRE(model.ParseFromString(bytes));
  CHECK_NOTHROW(onnx::checker::check_model(model));
  return model;
}

void leave_for_onnxruntime(const std::string& name, const std::string& bytes, const Inputs& inputs,
                           const Value& result, const std::vector<Tensor>& samples) {
  const char* folder = std::getenv("WEFT_ONNX_CASES");
  if (folder == nullptr) return;
  TensorFile values{{{"result", compile(inputs, {result})(samples)[0]}}};
  for (std::size_t i = 0; i < inputs.size(); ++i) values.tensors[inputs[i].label()] = samples[i];
  write_file(fmt::format("{}/{}.onnx", folder, name), bytes);
  write_safetensors(fmt::format("{}/{}.safetensors", folder, name), values);
}

TEST_CASE("ONNX's checker accepts every kind of model") {
  const Folder folder;
  for (const std::string& kind : model_kinds()) {
    INFO(kind);
    REQUIRE(shell(folder, fmt::format("weft export '{}/tests/data/version-1/{}.weft' -o m.onnx",
                                      WEFT_SOURCE, kind))
                .status == 0);
    const onnx::ModelProto model = checked(contents_of(folder.path("m.onnx")));
    CHECK(model.graph().input(0).name() == "input");
    CHECK(model.graph().input(0).type().tensor_type().shape().dim(0).dim_param() == "batch");
    CHECK(model.graph().output(0).name() == "prediction");
    check_contains(model.metadata_props(1).value(), {"colour=blue"});
  }
}

TEST_CASE("loops and symbolic sizes can be exported") {
  Graph g;
  const auto steps = g.symbol("steps");
  const Value x = g.input("x", {batch, steps, 3});
  const Value lengths = g.input("lengths", {batch}, DType::i32);
  const auto halve = [](const Inputs& h, const Inputs&) -> Inputs {
    return {dropout(h[0], 0.5) / 2};
  };
  const std::map<std::string, Value> results{
      {"lstm", lstm(x, {.units = 4, .layers = 2, .both_ways = true, .lengths = lengths}).each},
      {"slope of a gru", grad(sum(gru(x, {.units = 2}).last), x)},
      {"loop without sequences", scan({x}, {}, halve, {.steps = steps}).last[0]},
      {"shifted steps", reshape(pad(slice(x, 1, 1, steps), 1, steps, 0), {-1}) / mean(x)}};
  for (const auto& [name, result] : results) {
    INFO(name);
    const std::string bytes = to_onnx({x, lengths}, {identity(result).named("result")});
    CHECK(checked(bytes).graph().input(0).type().tensor_type().shape().dim(1).dim_param() ==
          "steps");
    leave_for_onnxruntime(name, bytes, {x, lengths}, result,
                          {random_tensor({2, 5, 3}, 1), Tensor::from<std::int32_t>({5, 2}, {2})});
  }
  const Scan early =
      scan({x}, {}, halve, {.steps = 9, .until = [](const Inputs& h) { return max(h[0]) < 1; }});
  check_error([&] { to_onnx({x}, early.last); }, {"may end early"});
}

TEST_CASE("every op is exported, or is refused by name") {
  for (const OpCase& op : op_cases()) {
    INFO(op.name);
    const std::vector<Tensor> samples = draw_all(op, 5, 4, DType::f32);
    const Inputs inputs = inputs_for(op, samples, Graph());
    const Value result = op.apply(inputs).named("result");
    if (!op.is_exported) {
      check_error([&] { to_onnx(inputs, {result}); }, {"the op ", "cannot be exported"});
      continue;
    }
    const std::string bytes = to_onnx(inputs, {result});
    checked(bytes);
    leave_for_onnxruntime(op.name, bytes, inputs, result, samples);
  }
}

TEST_CASE("convolutions, their gradients and attention can be exported, in both float types") {
  for (const DType dtype : {DType::f32, DType::f64}) {
    Graph g(dtype);
    const Value x = g.input("x", {batch, g.symbol("height"), 7, 4});
    const Value y = conv2d(
        x, 6, 3, "c", {.stride = 2, .padding = 2, .padding_after = 1, .dilation = 2, .groups = 2});
    const Inputs slopes = grad(sum(square(y)), {x, g.variable("c.weight")});
    const std::map<std::string, Value> results{
        {"convolution", rms_norm(batch_norm(max_pool(y, 2, 1)))},
        {"convolution by its input", slopes[0]},
        {"convolution by its filters", slopes[1]},
        {"attention", dot_product_attention(x, x, x, {.causal = true})}};
    for (const auto& [name, result] : results) {
      INFO(name);
      const std::string bytes = to_onnx({x}, {identity(result).named("result")});
      const onnx::ModelProto model = checked(bytes);
      CHECK(std::ranges::count(model.graph().node(), "Conv", &onnx::NodeProto::op_type) ==
            int{dtype == DType::f32 && name != "attention"});
      leave_for_onnxruntime(fmt::format("{} in {}", name, dtype), bytes, {x}, result,
                            {random_tensor({2, 8, 7, 4}, 1, dtype)});
    }
  }
}

TEST_CASE("gradients can be exported") {
  Graph g;
  const Value x = g.input("x", {batch, 3});
  const Value y = g.input("y", {batch}, DType::i32);
  const Value w = g.parameter("w", {4, 3}, init::normal(1));
  const Value loss = sum(cross_entropy(-squared_distance(sigmoid(tanh(x)), w), y));
  const Inputs slopes = grad(loss, {x, w});
  const Value result = (slopes[0] + sum(square(slopes[1]), 0)).named("result");
  const std::string bytes = to_onnx({x, y}, {result});
  CHECK(checked(bytes).graph().output(0).name() == "result");
  leave_for_onnxruntime("gradients", bytes, {x, y}, result,
                        {random_tensor({5, 3}, 1), random_labels(5, 4, 2)});
}

TEST_CASE("dropout is left out, and a user's op is named") {
  const Value x = Graph().input("x", {batch, 3});
  CHECK(checked(to_onnx({x}, {dropout(x, 0.5).named("y")})).graph().node_size() == 2);
  const Value mine = elementwise_op(
      "exp", [](auto a) { return a; }, [](const Value& a, const Value&) { return a; })(x);
  check_error([&] { to_onnx({x}, {x + random_normal(x.graph(), {3})}); },
              {"random_uniform", "cannot be exported"});
  check_error([&] { to_onnx({x}, {mine}); }, {"op exp", "cannot be exported"});
}

TEST_CASE("a column that f32 would round goes in and out as f64") {
  const auto types_for = [](const std::string& text) {
    Linear model({}, {.task = Task::regress});
    model.fit(table_from(text));
    const onnx::GraphProto graph = checked(to_onnx(model)).graph();
    return std::pair(graph.input(0).type().tensor_type().elem_type(),
                     graph.output(0).type().tensor_type().elem_type());
  };
  constexpr int narrow = onnx::TensorProto::FLOAT;
  constexpr int wide = onnx::TensorProto::DOUBLE;
  CHECK(types_for("x,y\n1700000000,1\n1700000003,2\n") == std::pair(wide, narrow));
  CHECK(types_for("x,y\n1,1700000000\n3,1700000003\n") == std::pair(narrow, wide));
  CHECK(types_for("x,y\n2023,1\n2024,2\n2023,3\n2024,4\n") == std::pair(narrow, narrow));
}

}  // namespace
}  // namespace weft::test
