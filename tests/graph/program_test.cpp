#include <weft/graph/substitute.hpp>
#include <weft/io/words.hpp>

#include <cmath>
#include <thread>

#include "support.hpp"

namespace weft::test {
namespace {

TEST_CASE("tensors copy, view, convert and print") {
  std::vector<float> memory{1, 2, 3, 4};
  const Tensor view = Tensor::view(memory.data(), {2, 2});
  const Tensor copy = Tensor::from(memory, {2, 2});
  memory[3] = 4.5;
  CHECK(fmt::format("{} {}", view, copy.cast(DType::i32).rows(1, 2)) ==
        "[[1, 2], [3, 4.5]] [[3, 4]]");
  check_error([&] { Tensor::from(memory, {3}); }, {"needs 3 elements"});
  check_error([&] { static_cast<void>(view.item()); }, {"not one number"});
}

TEST_CASE("updates read the old state and take effect together") {
  for (const Index size : {2, 100'000}) {
    Graph g;
    const Value a = g.state("a", Tensor::full({size, 2}, 1));
    const Value b = g.state("b", Tensor::full({size, 2}, 2));
    const Value c = g.state("c", Tensor::full({size, 2}, 3));
    const Program rotate = compile({}, {a}, {{a, b}, {b, a + c}, {c, c - mean(c, 0)}});
    CHECK(rotate()[0].at(0) == 1);
    CHECK(Numbers{g.read(a).at(size), g.read(b).at(size), g.read(c).at(size)} == Numbers{2, 4, 0});
  }
}

TEST_CASE("one program serves any number of rows, none included") {
  Graph g;
  const Value x = g.input("x", {batch, 2});
  const Program program = compile({x}, {matmul(transpose(x), x), transpose(x)});
  for (const Index rows : {0, 1, 5, 5000}) {
    const std::vector<Tensor> results = program({Tensor::full({rows, 2}, 1)});
    CHECK(results[0].to_vector<double>() == Numbers(4, static_cast<double>(rows)));
    CHECK(results[1].shape() == Shape{2, rows});
  }
}

TEST_CASE("substitute copies a subgraph over other leaves") {
  Graph g;
  const Value a = vector_in(g, {1, 2});
  const Value b = vector_in(g, {3, 4});
  const Value f = sum(a * a + b);
  CHECK(numbers_of(substitute(f, {{a, b}, {b, a}})) == Numbers{28});
  CHECK(numbers_of(f) == Numbers{12});
  check_error([&] { substitute(f, {{a, f}}); }, {"substitute", "f32 [2]"});
}

TEST_CASE("many threads call one program at once") {
  Graph g;
  const Value x = g.input("x", {batch, 64});
  const Program program = compile({x}, {softmax(dense(tanh(dense(x, 128)), 10))});
  std::atomic<int> agreements = 0;
  {
    std::vector<std::jthread> callers;
    for (const Index rows : {1, 200, 200, 777}) {
      const Tensor feed = random_tensor({rows, 64}, rows);
      callers.emplace_back([&, feed, expected = program({feed})[0]] {
        for (int i = 0; i < 50; ++i) agreements += identical(program({feed})[0], expected) ? 1 : 0;
      });
    }
  }
  CHECK(agreements == 200);
}

TEST_CASE("a run can stop at the first node that makes a NaN") {
  Graph g;
  const Value x = g.input("x", {batch});
  const Value w = vector_in(g, {1});
  const Value loss = sum(exp(log(x * w).named("logs")));
  const Program step = compile({x}, {loss}, Sgd{}.minimize(loss), {.stop_at_nan = true});
  check_error([&] { step({Tensor::from({1.F, -1.F}, {2})}); },
              {"log made NaN", "element 1", "logs"});
  check_error([&] { step({Tensor::from({NAN}, {1})}); }, {"x [1] holds NaN"});
  CHECK(g.read(w).item() == 1);
  CHECK(step({Tensor::from({1.F}, {1})})[0].item() == 1);
}

TEST_CASE("stop_at_nan passes a NaN that a gradient masks, and still names one that it does not") {
  Graph g;
  const Value x = g.input("x", {batch});
  const auto slopes = [&](const Value& y, const std::vector<float>& at) {
    return compile({x}, {grad(sum(y), x)}, {}, {.stop_at_nan = true})({Tensor::from(at, {2})})[0]
        .to_vector<double>();
  };
  const Value root = where(x > 1, sqrt(x), 0);
  CHECK(slopes(where(x > 1, log(x), 0), {0, 2}) == Numbers{0, 0.5});
  CHECK(slopes(root, {0, 4}) == Numbers{0, 0.25});
  CHECK(slopes(grad(sum(root), x), {0, 4}) == Numbers{0, -1.0 / 32});
  CHECK(slopes(weigh(log(x), x - 1 > 0), {0, 2}) == Numbers{0, 0.5});
  check_error([&] { slopes(where(x < 1, 0 * log(x), 0), {2, 0}); },
              {"divide made NaN", "element 1"});
}

TEST_CASE("a region shows its formula in a plan and in a profile") {
  Graph g;
  const Value x = g.input("x", {batch, 4});
  const Value w = g.parameter("w", {4}, init::normal(1));
  const Value shifted = (x - w).named("shifted");
  const Program program =
      compile({x}, {(-(shifted * 3) / (1 + exp(shifted) * 0.25) - (x - 2)).named("y")});
  const std::string formula = "y [5, 4] = -(shifted * 3) / (1 + exp(shifted) * 0.25) - (x - 2)";
  check_contains(to_string(*program.plan(5)), {"region", "shifted [5, 4] = x - w", formula});
  check_contains(to_dot(*program.plan(5)), {"cluster_region", "exp"});
  const Profile times = profile(program, {random_tensor({5, 4}, 1)}, 2);
  REQUIRE(times.nodes.size() == 1);
  check_contains(times.nodes[0].node, {formula});
}

TEST_CASE("a printed formula tells apart what differs") {
  Graph g;
  const Value w = g.parameter("w", {4, 4}, init::normal(1));
  const Value c = g.parameter("c", {4}, init::normal(1));
  const Value hidden = tanh(w).named("hidden");
  Value chain = c;
  for (int i = 0; i < 100; ++i) chain = sin(chain) + 1;
  const Program program = compile({},
                                  {matmul(transpose(w), w), slice(w, 1, 0, 2) - slice(w, 1, 2, 4),
                                   expand_dims(c, 1) * c, sum(hidden, 1), chain},
                                  {{c, c * 1.0000001}});
  const std::string text = to_string(*program.plan(0));
  check_contains(text, {"matmul(transpose(w), w)", "slice(w, 1, 0, 2) - slice(w, 1, 2, 4)",
                        "reshape(c, [4, 1]) * c", "hidden [4, 4] = tanh(w)", "sum(hidden, 1)",
                        "next c [4] = c * 1.0000001"});
  for (const std::string& line : split(text, '\n')) CHECK(line.size() < 120);
}

TEST_CASE("a plan can be printed, drawn and timed") {
  Graph g;
  const Value x = g.input("a \"quoted\" name", {batch, 256});
  const Value loss = mean(square(dense(x, 256, "layer")));
  const Program step = compile({x}, {loss}, Sgd{}.minimize(loss));
  check_contains(to_string(*step.plan(256)), {"stage 1, in parallel", "matmul", "layer.weight"});
  check_contains(to_dot(*step.plan(256)), {"cluster_stage1", "matmul"});
  check_contains(to_dot({loss}, grad(loss, g.parameters())),
                 {R"(a \"quoted\" name)", "#fbe0c3", "->"});

  const Tensor before = g.read(g.variable("layer.weight"));
  const Profile times = profile(step, {random_tensor({256, 256}, 1)}, 2);
  check_contains(to_string(times), {"matmul", "us in all"});
  CHECK(times.nodes.front().seconds > 0);
  CHECK(identical(before, g.read(g.variable("layer.weight"))));
}

}  // namespace
}  // namespace weft::test
