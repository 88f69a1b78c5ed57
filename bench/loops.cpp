// Steps whose time goes into a loop over a small state.

#include <weft/models/training/stopwatch.hpp>

#include "bench.hpp"

namespace weft::bench {
namespace {

/// bench/peers has the same numbers.
constexpr double step_size = 0.01;

/// A chain of prey, predator and top predator, with six rates.
Inputs food_chain(const Inputs& y, const Inputs& k) {
  return {y[0] * (k[0] - k[1] * y[1]), y[1] * (k[2] * y[0] - k[3] * y[2] - 1),
          y[2] * (k[4] * y[1] - k[5])};
}

/// The classic Runge-Kutta step, on a list of Values.
Inputs runge_kutta(const Inputs& y, const std::function<Inputs(const Inputs&)>& slope) {
  const auto along = [&](Inputs from, const Inputs& direction, double length) {
    for (std::size_t i = 0; i < from.size(); ++i) from[i] = from[i] + length * direction[i];
    return from;
  };
  const Inputs a = slope(y);
  const Inputs b = slope(along(y, a, step_size / 2));
  const Inputs c = slope(along(y, b, step_size / 2));
  const Inputs d = slope(along(y, c, step_size));
  return along(y, along(along(along(a, b, 2), c, 2), d, 1), step_size / 6);
}

}  // namespace

Figures time_ode(const Words& words) {
  const Index steps = std::stol(words.at(1));
  Random random;
  Graph g(DType::f64);
  const Value x = g.input("x", {3});
  const Value y = g.input("y", {steps, 3});
  const Value rates = g.parameter("rates", {6}, init::uniform(0.9, 1.1));
  return time_descent(
      words[0] + "/ode.safetensors", {x, y},
      {Tensor::full({3}, 1, DType::f64),
       init::uniform(0.5, 1.5)({steps, 3}, random).cast(DType::f64)},
      [&] {
        const Inputs k = unstack(rates);
        const bool is_apart = words.back() == "scalars";
        const auto slope = [&](const Inputs& state) {
          return is_apart ? food_chain(state, k) : Inputs{stack(food_chain(unstack(state[0]), k))};
        };
        const Scan run =
            scan(is_apart ? unstack(x) : Inputs{x}, {},
                 [&](const Inputs& state, const Inputs&) { return runge_kutta(state, slope); },
                 {.steps = steps});
        return mean(square((is_apart ? stack(run.each, 1) : run.each[0]) - y));
      });
}

Figures time_hmm(const Words& words) {
  const Index steps = std::stol(words.at(1));
  const Index states = std::stol(words.at(2));
  constexpr Index symbols = 12;
  Random random;
  Graph g(DType::f64);
  const Value x = g.input("x", {steps}, DType::i32);
  const Value start = g.parameter("start", {states}, init::normal(1));
  const Value moves = g.parameter("moves", {states, states}, init::normal(1));
  const Value emissions = g.parameter("emissions", {symbols, states}, init::normal(1));
  return time_descent(words[0] + "/hmm.safetensors", {x},
                      {init::uniform(0, symbols)({steps}, random).cast(DType::i32)}, [&] {
                        const Value log_moves = log_softmax(moves);
                        const Value log_emissions = log_softmax(emissions, 0);
                        const auto forward = [&](const Inputs& alpha,
                                                 const Inputs& seen) -> Inputs {
                          return {logsumexp(expand_dims(alpha[0], 1) + log_moves, 0) +
                                  gather(log_emissions, seen[0])};
                        };
                        return -logsumexp(scan({log_softmax(start)}, {x}, forward).last[0]) / steps;
                      });
}

Figures time_recurrence(const Words& words) {
  const Index steps = std::stol(words.at(0));
  return {{"seconds", best_time(1, [&] {
             Graph g(DType::f64);
             const Value r = g.parameter("r", Tensor::full({}, 2.5, DType::f64));
             const auto logistic = [&](const Inputs& x, const Inputs&) -> Inputs {
               return {r * x[0] * (1 - x[0])};
             };
             const Value last = scan({g.constant(0.2)}, {}, logistic, {.steps = steps}).last[0];
             // The fixed point is 1 - 1 / r.
             if (std::abs(compile({}, {last, grad(last, r)})()[1].item() - 0.16) > 1e-9)
               fail("the gradient is wrong");
           })}};
}

Figures time_new_sizes(const Words& /*words*/) {
  Graph g;
  const auto steps = g.symbol("steps");
  const Value x = g.input("x", {batch, steps, 10});
  const Value y = g.input("y", {batch}, DType::i32);
  const Value loss = mean(cross_entropy(dense(lstm(x, {.units = 48}).last, 10), y));
  const Program step = compile({x, y}, {loss}, Adam{}.minimize(loss));
  static_cast<void>(step.plan({{batch, 24}, {steps, 200}}));
  const auto mean_time = [&](Index count, const std::function<Sizes(Index)>& sizes) {
    const Stopwatch clock;
    for (Index i = 1; i <= count; ++i) static_cast<void>(step.plan(sizes(i)));
    return clock.seconds() / static_cast<double>(count);
  };
  return {
      {"lengths",
       mean_time(1000, [&](Index i) { return Sizes{{batch, 24}, {steps, 1 + i * 377 % 1000}}; })},
      {"rows", mean_time(100, [&](Index i) { return Sizes{{batch, 24 + i}, {steps, 200}}; })}};
}

}  // namespace weft::bench
