#include <weft/graph/run/plan_cache.hpp>

#include <algorithm>

#include "support.hpp"

namespace weft::test {
namespace {

Tensor counting(const Shape& shape) {
  Numbers numbers(shape.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<double>(i);
  return Tensor::from(numbers, shape).cast(DType::f32);
}

TEST_CASE("sizes that are equal as polynomials are the same size") {
  const Graph g;
  const auto steps = g.symbol("steps");
  CHECK(steps == Graph().symbol("steps"));
  CHECK(g.symbol("batch") == batch);
  CHECK(batch * (steps - 1) == steps * batch - batch);
  CHECK((steps + 1) * (steps - 1) / (steps + 1) == steps - 1);
  CHECK(steps - steps == 0);
  CHECK(3'000'000 * batch / 1000 == batch * 3000);
  CHECK(to_string(Shape{6 * batch, 2 * steps * batch - 1, 10 - steps}) ==
        "[6 * batch, 2 * batch * steps - 1, 10 - steps]");
  const Sizes sizes{{batch, 5}, {steps, 7}};
  CHECK(sizes.of(Shape{batch * (steps - 1), (steps - 2) / 2 + 1, steps + 10'000'000}) ==
        Shape{30, 3, 10'000'007});
  check_error([&] { return g.symbol("two words"); }, {"symbol", "no name"});
  check_error([&] { return steps * (Index{1} << 40) * (Index{1} << 40); }, {"overflows"});
}

TEST_CASE("arithmetic on the Index of a symbolic size is right or refused") {
  Graph g;
  std::vector<Index> symbols{batch};
  for (int i = 0; i < 30; ++i) symbols.push_back(g.symbol(fmt::format("n{}", i)));
  for (const Index a : symbols) {
    CHECK(4 * (a - 1) + 2 == 4 * Size(a) - 2);
    CHECK((2 * a + 3) / 2 == Size(a) + 1);
    const auto wrapped =
        static_cast<Index>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(a));
    for (const Index wrong : {a / 2, (a - 3) / 2 + 1, 5 - a, a + (Index{1} << 20), wrapped})
      CHECK_THROWS_AS(g.input("x", {wrong}), Error);
    for (const Index b : symbols) {
      if (b != a) check_error([&] { g.input("x", {a + b}); }, {"do that on a Size"});
    }
  }
}

TEST_CASE("ops and their gradients work along symbolic axes as along fixed ones") {
  const auto results = [](const Value& x, const Value& y) {
    const Size steps(x.shape()[1]);
    const Value shifted = slice(x, 1, 1, steps) - slice(x, 1, 0, -1);
    const Value joined = concatenate({x, pad(y, 1, 2, steps), slice(x, 1, -2, steps)}, 1);
    Inputs values{reshape(shifted, {-1, 4}),
                  reshape(x, {Size(x.shape()[0]) * 2, steps, -1}),
                  joined,
                  mean(joined, 1),
                  max(shifted, 1),
                  softmax(x, 1),
                  variance(y),
                  matmul(x, swap_axes(y, 1, 2)),
                  slice(x, 0, 1, 2) * size_value(x.graph(), steps - 1)};
    Value loss = sum(values[0]);
    for (const Value& value : values) loss = loss + sum(sin(value));
    for (const Value& gradient : grad(loss, {x, y})) values.push_back(gradient);
    return compile({x, y}, values);
  };
  Graph g;
  const Program symbolic = results(g.input("x", {batch, g.symbol("steps"), 4}),
                                   g.input("y", {batch, g.symbol("others"), 4}));
  for (const auto& [rows, steps, others] :
       {std::array<Index, 3>{2, 2, 1}, {3, 7, 4}, {40, 65, 9}}) {
    const std::vector feeds{random_tensor({rows, steps, 4}, 1),
                            random_tensor({rows, others, 4}, 2)};
    const std::vector<Tensor> expected =
        results(g.input("x", feeds[0].shape()), g.input("y", feeds[1].shape()))(feeds);
    const std::vector<Tensor> actual = symbolic(feeds);
    for (std::size_t i = 0; i < actual.size(); ++i) CHECK(gap(actual[i], expected[i]) < 1e-4);
    CHECK(std::ranges::equal(actual, interpret(symbolic, feeds), same_bits));
  }
}

TEST_CASE("sizes come from the feeds, and feeds that disagree are both named") {
  Graph g;
  const auto steps = g.symbol("steps");
  const Value x = g.input("x", {steps + 1, batch});
  const Value y = g.input("y", {batch, steps});
  const Value z = g.input("z", {batch * steps});
  const Program program =
      compile({z, x, y}, {reshape(y + transpose(slice(x, 0, 1, steps + 1)), {-1}) + z});
  CHECK(program({counting({2}), counting({3, 1}), counting({1, 2})})[0].to_vector<double>() ==
        Numbers{1, 4});
  check_error([&] { program({counting({2}), counting({3, 1}), counting({1, 5})}); },
              {"input y was fed steps = 5, but x was fed steps + 1 = 3"});
  check_error([&] { program({counting({3}), counting({3, 1}), counting({1, 2})}); },
              {"input z was fed batch * steps = 3", "x was fed 1 rows"});
  check_error([&] { program({counting({0}), counting({0, 1}), counting({1, 0})}); },
              {"no value of steps"});
  check_error([&] { compile({z}, {z}); }, {"z [batch * steps]", "no input has"});
  const Value fixed = g.input("fixed", {2});
  check_error([&] { compile({fixed}, {fixed + size_value(g, batch)}); }, {"no input has batch"});
  check_error(
      [&] {
        compile({fixed}, scan({fixed}, {}, [](const Inputs& s, const Inputs&) { return s; },
                              {.steps = steps})
                             .last);
      },
      {"no input has steps"});
  check_error([&] { return y / y.shape()[1]; }, {"steps is symbolic", "size_value"});
  CHECK(compile({y}, {size_value(g, steps - 3)})({counting({1, 2})})[0].item() == -1);
  check_error([&] { compile({y}, {slice(y, 1, 0, 3)})({counting({1, 2})}); },
              {"0 to 3 is not a range", "steps = 2"});
  check_error([&] { return y + transpose(x); }, {"steps meets steps + 1"});
  check_error([&] { return reshape(y, {batch, 2, -1}); }, {"the numbers of elements differ"});
  check_error([&] { return unstack(y, 1); }, {"symbolic"});
}

TEST_CASE("a thousand lengths keep memory bounded") {
  Graph g;
  const Value x = g.input("x", {batch, g.symbol("steps"), 3});
  const Program program = compile({x}, {mean(lstm(x, {.units = 4}).each, 1)});
  std::vector<std::weak_ptr<const Plan>> plans;
  for (Index steps = 1; steps <= 1000; ++steps)
    plans.push_back(program.plan({{batch, 2}, {g.symbol("steps"), steps}}));
  CHECK(std::ranges::count(plans, false, &std::weak_ptr<const Plan>::expired) <= 256);
}

TEST_CASE("fit cuts rows into minibatches whatever other symbols they have") {
  const auto trained = [](Index steps) {
    Graph g;
    const Value x = g.input("x", {batch, steps, 2});
    const Value loss = mean(square(dense(x, 1, "layer") - 1));
    fit(compile({x}, {loss}, Sgd{}.minimize(loss)), {random_tensor({10, 3, 2}, 1)},
        {.epochs = 2, .batch_size = 4});
    return g.read(g.variable("layer.weight"));
  };
  CHECK(same_bits(trained(Graph().symbol("steps")), trained(3)));

  Graph g;
  const Value x = g.input("x", {3, batch});
  const Value loss = mean(x * g.parameter("w", Tensor::zeros({})));
  const Program step = compile({x}, {loss}, Sgd{}.minimize(loss));
  check_error([&] { fit(step, {counting({3, 10})}, {.batch_size = 4}); },
              {"x [3, batch]", "first axis"});
  CHECK(fit(step, {counting({3, 10})}, {.epochs = 2, .batch_size = 0}).loss() < 0);
}

}  // namespace
}  // namespace weft::test
