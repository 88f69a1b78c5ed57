// An error about a node ends with the line of this file that made the node.

#include "support.hpp"

namespace weft::test {
namespace {

/// Checks that `action` throws an error that names one place: `line` of this file.
void check_blames(unsigned line, const std::function<void()>& action) {
  std::string message = "nothing was thrown";
  try {
    action();
  } catch (const Error& error) {
    message = error.what();
  }
  check_contains(message, {fmt::format("call_sites_test.cpp:{}]", line)});
  CHECK_MESSAGE(message.find(".cpp:") == message.rfind(".cpp:"), message);
}

TEST_CASE("a node that cannot be made names the line that asked for it") {
  Graph g;
  const Value x = g.input("x", {batch, 19});
  const Value labels = g.input("labels", {batch}, DType::i32);
  const Value w = g.parameter("w", {20, 32}, init::zeros());
  const auto twice = elementwise_op(
      "twice", [](auto a) { return 2 * a; }, [](const Value& a, const Value&) { return a; });
  check_blames(__LINE__, [&] { matmul(x, w); });
  check_blames(__LINE__, [&] { x + w; });
  check_blames(__LINE__, [&] { 0.5 * labels; });
  check_blames(__LINE__, [&] { static_cast<void>(x != w); });
  check_blames(__LINE__, [&] { static_cast<void>(0 < x < 1); });
  check_blames(__LINE__, [&] { exp(labels); });
  check_blames(__LINE__, [&] { twice(labels); });
  check_blames(__LINE__, [&] { sum(x, 2); });
  check_blames(__LINE__, [&] { concatenate({x, w}); });
  check_blames(__LINE__, [&] { squared_error(x, w); });
  check_blames(__LINE__, [&] { g.input("z", {2, -1}); });
  check_blames(__LINE__, [&] { g.parameter("w", {2}, init::zeros()); });
  check_blames(__LINE__, [&] { grad(x, w); });
  check_blames(__LINE__, [&] { check_gradient(x, {w}); });
  check_blames(__LINE__, [&] { Em({x}, {x, w}); });
  check_blames(__LINE__, [&] { matmul(std::cref(x), w); });
  check_blames(__LINE__, [&] { static_cast<void>(Adam{}.minimize(x)); });
}

TEST_CASE("what a layer makes belongs to the line that asked for the layer") {
  Graph g;
  const Value x = g.input("x", {batch, 19});
  const Dense layer(g, 20, 3);
  check_blames(__LINE__, [&] { layer(x); });
  check_blames(__LINE__, [&] { Dense(g, 20, 3, "dense"); });
  check_blames(__LINE__, [&] { conv2d(x, 4, 3); });
}

TEST_CASE("a function of the user's has lines of its own, and leaves those of its caller") {
  Graph g;
  const Value x = g.input("x", {batch, 19});
  const unsigned inside = __LINE__ + 1;
  const auto wrong = [](const Value& a) { return matmul(a, a); };
  check_blames(inside, [&] { sum(wrong(exp(x))); });
  const auto right = [](const Value& a) { return exp(a); };
  check_blames(__LINE__, [&] { matmul(x, right(x)); });
  CHECK(CallSite::current().line() == 0);
}

TEST_CASE("an error in compiling or running names the line that made the node") {
  Graph g;
  const unsigned first = __LINE__ + 1;
  const Value x = g.input("x", {batch});
  const Value rows = gather(g.constant(Tensor::zeros({3})), cast(x, DType::i32));
  const Value logarithm = log(x);
  const Value root = sqrt(x);
  const Tensor minus_one = Tensor::full({2}, -1);
  check_blames(first, [&] { compile({}, {rows}); });
  check_blames(first, [&] { compile({x}, {rows})({Tensor::zeros({2, 2})}); });
  check_blames(first + 1, [&] { compile({x}, {rows})({minus_one}); });
  check_blames(first + 1, [&] { compile({x}, {sum(rows)})({minus_one}); });
  check_blames(first + 1, [&] { check_gradient(sum(rows * x), {x}, {{x, minus_one}}); });
  check_blames(first + 2,
               [&] { compile({x}, {logarithm}, {}, {.stop_at_nan = true})({minus_one}); });

  // A node of the backward pass belongs to the line of the node that it differentiates.
  const Value slope = grad(sum(0 * root), x);
  check_blames(first + 3,
               [&] { compile({x}, {slope}, {}, {.stop_at_nan = true})({Tensor::zeros({2})}); });
}

TEST_CASE("an error names no line if the user has none that made its node") {
  const Value labels = Graph().input("labels", {batch, 2}, DType::i32);
  const std::function<Value(Value, Value)> by_name = matmul;
  CHECK(by_name(cast(labels, DType::f32), labels.graph().constant(Tensor::zeros({2})))
            .node()
            .place.line() == 0);
  CHECK_THROWS_WITH((sum(labels), fail("unrelated")), "unrelated");
}

TEST_CASE("an activation can be passed as a plain pointer, and blames the line of its operand") {
  const unsigned made = __LINE__ + 1;
  const Value labels = Graph().input("labels", {batch}, DType::i32);
  for (Value (*activation)(const Value&) : {relu, sigmoid, softplus, weft::tanh})
    check_blames(made, [&] { activation(labels); });
}

TEST_CASE("Weft's own lines are never named") {
  Mlp model({.descent = {.epochs = 1}});
  model.fit(blobs(20, 2, 1));
  const Value x = Graph().input("x", {batch, 2});
  const unsigned asked = __LINE__ + 1;
  const Graph graph = model.outputs(x).prediction.graph();
  for (NodeId id = 1; id < graph.size(); ++id) CHECK(graph[id].node().place.line() == asked);
}

}  // namespace
}  // namespace weft::test
