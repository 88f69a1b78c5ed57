// Training mode, and which random numbers a program draws.

#include <weft/graph/substitute.hpp>
#include <weft/models/training/objective.hpp>

#include <set>
#include <thread>

#include "support.hpp"

namespace weft::test {
namespace {

TEST_CASE("a program trains if it updates a parameter") {
  Graph g;
  const Value w = g.parameter("w", Tensor::full({200}, 1));
  const Value carried = g.state("carried", Tensor::zeros({200}));
  const Value h = dropout(w, 0.5);
  CHECK(compile({}, {min(h)}, {{carried, h}})()[0].item() == 1);
  CHECK(interpret(compile({}, {min(h)}, {{carried, h}}))[0].item() == 1);
  CHECK(g.read(g.variable("random.step")).item() == 0);
  CHECK(compile({}, {min(h)}, {{w, 1 * w}})()[0].item() == 0);
  CHECK(g.read(g.variable("random.step")).item() == 1);
}

TEST_CASE("a program without updates draws anew at each call, and changes no variable") {
  Graph g;
  const Value w = g.parameter("w", Tensor::full({64}, 1));
  const Value clock = step_counter(g, "clock");
  for (const Value& noisy : {random_normal(g, {64}), dropout(w, 0.5) + cast_like(clock, w)}) {
    const Tensors before = read_variables(g);
    const Program program = compile({}, {noisy}, {}, {.training = true});
    Runner runner = program.bind({});
    runner.run();
    const std::set<Numbers> seen{runner.outputs()[0].to_vector<double>(),
                                 program()[0].to_vector<double>(), program()[0].to_vector<double>(),
                                 interpret(program)[0].to_vector<double>()};
    CHECK(seen.size() == 4);
    for (const auto& [name, tensor] : read_variables(g)) CHECK(identical(tensor, before.at(name)));

    const Program held = compile({}, {noisy}, {}, {.training = true, .repeatable = true});
    CHECK(identical(held()[0], held()[0]));
    CHECK(!seen.contains(held()[0].to_vector<double>()));
  }
}

TEST_CASE("threads that share a program draw each of its numbers once") {
  const auto sampler = [] { return compile({}, {random_uniform(Graph(DType::f64), {})}); };
  const Program shared = sampler();
  Numbers drawn(600);
  {
    std::vector<std::jthread> threads;
    for (int first = 0; first < 600; first += 200) {
      threads.emplace_back([&, first] {
        for (int i = first; i < first + 200; ++i) drawn[i] = shared()[0].item();
      });
    }
  }
  const Program alone = sampler();
  std::set<double> expected;
  for (int i = 0; i < 600; ++i) expected.insert(alone()[0].item());
  CHECK(expected.size() == 600);
  CHECK(std::set(drawn.begin(), drawn.end()) == expected);
}

TEST_CASE("sampling between steps leaves training's bits alone") {
  const auto trained = [](bool samples) {
    Graph g;
    const Value w = g.parameter("w", Tensor::full({32}, 1));
    const Value loss = sum(square(dropout(w, 0.3) + random_normal(g, {32})));
    const Program sample = compile({}, {loss}, {}, {.training = true});
    fit(compile({}, {loss}, Sgd{}.minimize(loss)), {}, {.epochs = 5, .on_epoch = [&](const Epoch&) {
                                                          if (samples) sample();
                                                        }});
    return g.read(w);
  };
  CHECK(identical(trained(true), trained(false)));
}

TEST_CASE("a chain that updates only state resumes from its variables") {
  Graph g;
  const Value place = g.state("place", Tensor::zeros({}));
  const Updates walk{{place, place + random_normal(g, {})}};
  compile({}, {}, walk)();
  const Tensors saved = read_variables(g);
  compile({}, {}, walk)();
  const Tensor unbroken = g.read(place);
  CHECK(unbroken.item() != 2 * saved.at("place").item());
  write_variables(g, saved);
  compile({}, {}, walk)();
  CHECK(identical(g.read(place), unbroken));
}

TEST_CASE("a copy draws numbers of its own, unless it is told to share them") {
  Graph g;
  const Value a = g.parameter("a", Tensor::full({99}, 1));
  const Value b = g.parameter("b", Tensor::full({99}, 1));
  const Value other = g.parameter("other", Tensor::full({99}, 1));
  const auto agree = [](const Value& one, const Value& two) {
    const std::vector<Tensor> both = compile({}, {one, two}, {}, {.training = true})();
    return identical(both[0], both[1]);
  };
  const Value noise = random_normal(g, {99});
  for (const Value& noisy : {dropout(a, 0.5), a + noise}) {
    CHECK(!agree(noisy, substitute(noisy, {{a, b}})));
    CHECK(!agree(substitute(noisy, {{a, b}}), substitute(noisy, {{a, b}})));
    CHECK(agree(noisy, substitute(noisy, {{a, b}}, Draws::shared)));
    CHECK(substitute(noisy, {{other, b}}).is(noisy));
  }
  CHECK(agree(a + noise, substitute(a + noise, {{a, b}, {noise, noise}})));
  const Value beside = a * dropout(other, 0.5);
  CHECK(agree(beside, substitute(beside, {{a, b}})));
}

TEST_CASE("checkers, derivatives and line searches hold the numbers fixed") {
  Graph g(DType::f64);
  const Value w = vector_in(g, {1, 2, 3});
  const Value target = random_normal(g, {3});
  const Value loss = sum(square(w - target)) + sum(square(dropout(w, 0.5)));
  check_ok(check_gradient(loss, {w}, {}, {.order = 2}));
  check_ok(check_descent(loss, {{w, w - 0.01 * grad(loss, w)}}));
  const Value gap_of_modes = jvp(loss, w, ones_like(w)) - sum(grad(loss, w));
  CHECK(std::abs(compile({}, {gap_of_modes}, {}, {.training = true})()[0].item()) < 1e-12);
  CHECK(Lbfgs({}, loss).fit({}).stop == Stop::settled);
  CHECK(compile({}, {max(abs(2 * w - target))}, {}, as_a_function)()[0].item() < 1e-9);
}

}  // namespace
}  // namespace weft::test
