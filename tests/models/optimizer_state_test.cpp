// Whose state an optimiser uses, and its arithmetic at the edges.

#include <weft/graph/graph_state.hpp>
#include <weft/models/training/optimizer_state.hpp>

#include <cmath>

#include "support.hpp"

namespace weft::test {
namespace {

struct TwoWeights {
  Graph g;
  Value a = g.parameter("a", {}, init::constant(1));
  Value b = g.parameter("b", {}, init::constant(2));

  [[nodiscard]] double operator[](const std::string& name) const {
    return g.read(g.variable(name)).item();
  }
};

TEST_CASE("one optimiser serves several programs with one state") {
  const auto run = [](bool in_buckets) {
    const TwoWeights net;
    const Adam adam{.rate = 0.1, .schedule = cosine_decay(10)};
    const Program first = compile({}, {}, adam.minimize(square(net.a * net.b)));
    const Value again = square(net.b * net.a);
    const Program second = compile(
        {}, {}, Adam{.rate = 0.1, .schedule = cosine_decay(10)}.minimize(again, {net.b, net.a}));
    for (int i = 0; i < 6; ++i) (in_buckets && i % 2 == 1 ? second : first)();
    CHECK(!net.g.has_variable("adam_2.rate"));
    CHECK(net["adam.step"] == 6);
    return net["a"];
  };
  CHECK(run(true) == run(false));
}

TEST_CASE("unnamed optimisers that differ in settings or weights keep their states apart") {
  const TwoWeights net;
  const Value loss = net.a * net.b;
  for (const Adam& adam : {Adam{}, Adam{.rate = 0.5}, Adam{.beta1 = 0.5},
                           Adam{.schedule = cosine_decay(10)}, Adam{.schedule = cosine_decay(11)}})
    static_cast<void>(adam.minimize(loss));
  static_cast<void>(Adam{}.minimize(loss, {net.a}));
  CHECK(net.g.internals().optimizers.size() == 6);
}

TEST_CASE("names share state, and give groups rates of their own") {
  const TwoWeights net;
  const Value loss = net.a + net.b;
  const Sgd slow{.rate = 0.25, .schedule = inverse_time_decay(1), .name = "slow"};
  compile({}, {},
          slow.minimize(loss, {net.a}) + Sgd{.rate = 1, .name = "fast"}.minimize(loss, {net.b}))();
  CHECK(Numbers{net["a"], net["b"], net["fast.rate"]} == Numbers{0.75, 1, 1});
  compile({}, {}, slow.minimize(loss, {net.b}) + slow.minimize(loss, {net.a}))();
  CHECK(Numbers{net["a"], net["b"], net["slow.step"]} == Numbers{0.625, 0.875, 2});
  check_error([&] { static_cast<void>(Sgd{.rate = 2, .name = "fast"}.minimize(loss)); },
              {"fast", "rate 1", "rate 2"});
  check_error([&] { static_cast<void>(Sgd{.rate = 0.25, .name = "slow"}.minimize(loss)); },
              {"slow", "schedule"});
  check_error([&] { static_cast<void>(Adam{.rate = 1, .name = "fast"}.minimize(loss)); },
              {"sgd", "adam"});
}

TEST_CASE("a weight that joins a named Adam late starts as it would alone") {
  const TwoWeights net;
  const Adam adam{.rate = 0.01, .name = "all"};
  fit(compile({}, {}, adam.minimize(net.a + net.b, {net.a})), {}, {.epochs = 300});
  fit(compile({}, {}, adam.minimize(net.a + net.b)), {}, {.epochs = 20});
  CHECK(gap({net["a"], net["b"], net["all.step"]}, {1 - 3.2, 2 - 0.2, 320}) < 1e-4);
}

TEST_CASE("repeatable random numbers do not hold an optimiser's steps still") {
  const TwoWeights net;
  fit(compile({}, {}, Adam{}.minimize(net.a * random_normal(net.g, {})), {.repeatable = true}), {},
      {.epochs = 3});
  CHECK(Numbers{net["adam.step"], net["random.step"]} == Numbers{3, 0});
}

TEST_CASE("a weight that no derivative reaches does not decay, however its gradient is handled") {
  using Handle = std::vector<Value> (*)(std::vector<Value>);
  const std::vector<Handle> handlings{
      [](std::vector<Value> slopes) { return slopes; },
      [](std::vector<Value> slopes) { return clip_by_norm(std::move(slopes), 0.1); },
      [](std::vector<Value> slopes) {
        for (Value& slope : slopes) slope = tanh(minimum(maximum(slope / 2 + slope, -1), 1));
        return slopes;
      }};
  for (const Handle handle : handlings) {
    const TwoWeights net;
    const std::vector<Value> all{net.a, net.b};
    compile({}, {},
            Adam{.rate = 0.1, .weight_decay = 0.5}.update(
                all, handle(grad(net.a * stop_gradient(net.b), all))))();
    CHECK(net["a"] == doctest::Approx(0.85));
    CHECK(net["b"] == 2);
  }
  const TwoWeights net;
  const Value unreached = grad(stop_gradient(net.a), net.a);
  compile({}, {},
          Sgd{.rate = 1}.update({net.a}, {unreached + 0.5}) +
              Adam{.rate = 0.1, .weight_decay = 0.5}.update({net.b}, {zeros_like(net.b)}))();
  CHECK(gap({net["a"], net["b"]}, {0.5, 1.9}) < 1e-6);
}

/// A weight that starts at 0, after each of these gradients.
Numbers after_gradients(const Adam& adam, DType dtype, const Numbers& gradients) {
  Graph g(dtype);
  const Value w = g.parameter("w", {}, init::zeros());
  const Value slope = g.input("slope", {});
  const Program step = compile({slope}, {}, adam.update({w}, {slope}));
  Numbers path;
  for (const double gradient : gradients) {
    step({Tensor::full({}, gradient, dtype)});
    path.push_back(g.read(w).item());
  }
  return path;
}

TEST_CASE("Adam moves on after a huge gradient, and never divides by nothing") {
  for (const double huge : {1e20, 3e38}) {
    const Numbers gradients{huge, 1, -1, 1};
    CHECK(gap(after_gradients({.rate = 1}, DType::f32, gradients),
              after_gradients({.rate = 1}, DType::f64, gradients)) < 1e-5);
  }
  for (const double epsilon : {0.0, 1e-37}) {
    const Numbers path =
        after_gradients({.rate = 1, .epsilon = epsilon}, DType::f32, {0, 1e-25, 1e-3});
    CHECK(path[0] == 0);
    CHECK(std::abs(path[1]) <= 1);
    CHECK(path[2] == doctest::Approx(-0.639).epsilon(1e-3));
  }
  check_error([] { after_gradients({.epsilon = -1}, DType::f32, {}); }, {"epsilon cannot be -1"});
  check_error([] { after_gradients({.weight_decay = NAN}, DType::f32, {}); },
              {"weight_decay cannot be nan"});
}

TEST_CASE("a decay below the spacing of f32 still acts") {
  const auto mean_after = [](double decay) {
    Graph g;
    const Value w = g.parameter("w", {256}, init::constant(0.75));
    fit(compile({}, {},
                Adam{.rate = 1e-4, .weight_decay = decay}.update({w}, {random_normal(g, {256})})),
        {}, {.epochs = 2000});
    return numbers_of(mean(cast(w, DType::f64)))[0];
  };
  CHECK(std::abs((mean_after(0) - mean_after(1e-4)) / (0.75 * 2000 * 1e-8) - 1) < 0.05);
}

TEST_CASE("training on from a schedule that has run out is an error") {
  const TwoWeights net;
  const Value loss = square(net.a) + square(net.b);
  const Sgd brief{.schedule = linear_decay(5)};
  const Program step = compile({}, {loss}, brief.minimize(loss, {net.a}));
  const Summary finished = fit(step, {}, {.epochs = 7});
  check_error([&] { fit(step, {}); }, {"sgd", "schedule has run out"});
  CHECK(fit(step, {}, {.epochs = 7, .resume = finished}).epochs() == 7);
  Summary cut = finished;
  cut.stop = Stop::interrupted;
  CHECK(fit(step, {}, {.epochs = 9, .resume = cut}).epochs() == 9);
  // One group may rest while another trains, and a rate may be 0 for a while.
  const Schedule late = [](const Value& count) { return count >= 1000; };
  CHECK_NOTHROW(
      fit(compile({}, {loss}, brief.minimize(loss, {net.a}) + Sgd{}.minimize(loss, {net.b})), {}));
  CHECK_NOTHROW(fit(compile({}, {loss}, Sgd{.schedule = late}.minimize(loss)), {}));
  detail::set_step_counters(net.g, 0);
  CHECK_NOTHROW(fit(step, {}, {.epochs = 1}));
}

}  // namespace
}  // namespace weft::test
