#include <algorithm>
#include <cmath>
#include <set>

#include "support.hpp"

namespace weft::test {
namespace {

/// A small classifier and its data.
struct Problem {
  explicit Problem(Index rows, Index width = 64, double drop = 0)
      : x(graph.input("x", {batch, width})),
        y(graph.input("y", {batch}, DType::i32)),
        loss(mean(cross_entropy(dense(dropout(relu(dense(x, 2 * width)), drop), 10), y))),
        data{random_tensor({rows, width}, 1), random_labels(rows, 10, 2)} {}

  [[nodiscard]] Program step(const Adam& adam = {}) const {
    return compile({x, y}, {loss}, adam.minimize(loss));
  }

  Graph graph;
  Value x;
  Value y;
  Value loss;
  std::vector<Tensor> data;
};

bool same_variables(const Graph& a, const Graph& b) {
  const Tensors theirs = read_variables(b);
  return std::ranges::all_of(read_variables(a), [&](const auto& entry) {
    return identical(entry.second, theirs.at(entry.first));
  });
}

TEST_CASE("trained weights are bit-identical on 1, 2, 3 and 8 threads") {
  for (const Index batch_size : {100, 0}) {
    const auto trained = [&](int threads) {
      const Problem problem(2345, 128, 0.1);
      const Program step = problem.step();
      REQUIRE(plan_of(step, 100).stages[0].shared);
      with_threads(threads, [&] {
        REQUIRE(thread_count() == threads);
        fit(step, problem.data, {.epochs = 3, .batch_size = batch_size});
      });
      return problem.graph;
    };
    const Graph alone = trained(1);
    for (const int threads : {2, 3, 8}) CHECK(same_variables(alone, trained(threads)));
  }
}

TEST_CASE("a step inside fit allocates nothing") {
  for (const Index batch_size : {1, 96}) {
    const Problem problem(1000, 128, 0.1);
    std::array<Index, 4> counts{};
    fit(problem.step({.schedule = cosine_decay(100)}), problem.data,
        {.epochs = 4, .batch_size = batch_size, .on_epoch = [&](const Epoch& epoch) {
           counts.at(epoch.number - 1) = allocations();
         }});
    CHECK(counts[0] > 0);
    CHECK(counts[3] == counts[0]);
  }
}

/// The weight after each of five steps on L = w^4 / 4 from w = 1.5.
template <class Optimizer>
Numbers path_of(const Optimizer& optimizer) {
  const Value w = vector_in(Graph(DType::f64), {1.5});
  const Program step = compile({}, {}, optimizer.minimize(sum(square(square(w))) / 4));
  Numbers path(5);
  for (double& position : path) {
    step();
    position = numbers_of(w)[0];
  }
  return path;
}

Numbers path_by_hand(const std::function<double(double w, double g, double t)>& next) {
  Numbers path;
  for (double w = 1.5; path.size() < 5; path.push_back(w))
    w = next(w, w * w * w, static_cast<double>(path.size() + 1));
  return path;
}

TEST_CASE("each optimiser follows its equation") {
  CHECK(
      gap(path_of(Sgd{0.1, inverse_time_decay(2)}), path_by_hand([](double w, double g, double t) {
            return w - 0.1 / (1 + (t - 1) / 2) * g;
          })) < 1e-14);
  double v = 0;
  CHECK(gap(path_of(Momentum{0.1, 0.8}), path_by_hand([&](double w, double g, double) {
              return w - 0.1 * (v = 0.8 * v + g);
            })) < 1e-14);
  double m = v = 0;
  const Numbers adam = path_by_hand([&](double w, double g, double t) {
    m = 0.9 * m + 0.1 * g;
    v = 0.999 * v + 0.001 * g * g;
    return (1 - 0.1 * 0.2) * w -
           0.1 * m / (1 - std::pow(0.9, t)) / (std::sqrt(v / (1 - std::pow(0.999, t))) + 0.01);
  });
  CHECK(gap(path_of(Adam{.rate = 0.1, .epsilon = 0.01, .weight_decay = 0.2}), adam) < 1e-13);
}

TEST_CASE("schedules") {
  const auto at = [](const Schedule& schedule) {
    return numbers_of(schedule(vector_in(Graph(DType::f64), {0, 5, 10, 25})));
  };
  CHECK(gap(at(cosine_decay(10, 0.2)), {1, 0.6, 0.2, 0.2}) < 1e-14);
  CHECK(gap(at(linear_decay(20)), {1, 0.75, 0.5, 0}) < 1e-14);
  CHECK(gap(at(exponential_decay(5, 0.5)), {1, 0.5, 0.25, 1.0 / 32}) < 1e-14);
  CHECK(gap(at(step_decay(10, 0.1)), {1, 1, 0.1, 0.01}) < 1e-14);
  CHECK(gap(at(warmup(5, linear_decay(10))), {0.2, 1, 0.5, 0}) < 1e-14);
}

TEST_CASE("parameters can be frozen, and gradients clipped") {
  Graph g;
  const Value a = vector_in(g, {3});
  const Value b = vector_in(g, {4});
  compile({}, {}, Adam{.rate = 1, .weight_decay = 0.5}.minimize(sum(a * stop_gradient(b))))();
  compile({}, {}, Sgd{.rate = 0.5}.minimize(sum(a * b), {a}))();
  CHECK(gap(numbers_of(concatenate({a, b})), {-1.5, 4}) < 1e-6);
  CHECK(gap(numbers_of(concatenate(clip_by_norm({-2 * a, b}, 1))), {0.6, 0.8}) < 1e-6);
  CHECK(gap(numbers_of(concatenate(clip_by_norm({-2 * a, b}, 9))), {3, 4}) < 1e-6);
}

TEST_CASE("an epoch visits each row once, in a new order") {
  Graph g(DType::f64);
  const Value x = g.input("x", {batch});
  const Value total = g.state("total", Tensor::zeros({}, DType::f64));
  const Value last = g.state("last", Tensor::zeros({}, DType::f64));
  const Program step = compile({x}, {mean(x)}, {{total, total + sum(x)}, {last, sum(x)}});
  const Tensor rows = Tensor::from({1., 2., 4., 8., 16., 32., 64.}, {7});
  std::set<double> endings;
  const Summary summary =
      fit(step, {rows}, {.epochs = 8, .batch_size = 3, .on_epoch = [&](const Epoch&) {
                           endings.insert(g.read(last).item());
                         }});
  CHECK(g.read(total).item() == 8 * 127);
  CHECK(gap(summary.history, Numbers(8, 127.0 / 7)) < 1e-14);
  CHECK(endings.size() > 2);
  fit(step, {rows}, {.epochs = 1, .batch_size = 3, .shuffle = false});
  CHECK(g.read(last).item() == 64);
}

TEST_CASE("fit says why it stopped") {
  const auto stop = [](const FitOptions& options) {
    const Value w = vector_in(Graph(), {1});
    const Value loss = sum(square(w)) + 1;
    return fit(compile({}, {loss}, Sgd{.rate = 0.1}.minimize(loss)), {}, options);
  };
  CHECK(stop({.epochs = 5}).stop == Stop::limit);
  CHECK(stop({.epochs = 5}).epochs() == 5);
  CHECK(stop({.tolerance = 1e-4}).stop == Stop::settled);
  CHECK(stop({.goal = 1.5}).stop == Stop::goal);
  CHECK(stop({.goal = 1.5}).epochs() == 3);
}

TEST_CASE("early stopping restores the best weights") {
  const Problem problem(60, 16);
  const std::vector<Tensor> held_out{random_tensor({60, 16}, 3), random_labels(60, 10, 4)};
  const Summary summary =
      fit(problem.step({.rate = 0.01}), problem.data, {.held_out = held_out, .patience = 4});
  CHECK(summary.stop == Stop::early);
  CHECK(summary.epochs() == summary.best_epoch + 4);
  CHECK(compile({problem.x, problem.y}, {problem.loss})(held_out)[0].item() ==
        std::ranges::min(summary.held_out_history));

  const Summary more = fit(problem.step({.rate = 0.01}), problem.data,
                           {.held_out = held_out, .patience = 9, .resume = summary});
  CHECK(more.epochs() > summary.epochs());
  CHECK(compile({problem.x, problem.y}, {problem.loss})(held_out)[0].item() ==
        std::ranges::min(more.held_out_history));
}

TEST_CASE("a run that is interrupted within an epoch resumes to the same bits") {
  const Problem whole(200, 8, 0.2);
  const Summary unbroken = fit(whole.step(), whole.data, {.epochs = 3});

  const Problem broken(200, 8, 0.2);
  InterruptFlag flag = false;
  int steps = 0;
  const auto raise = [&](auto x) {
    flag = flag || ++steps == 10 * (128 / sizeof x);
    return x;
  };
  const Value watched = elementwise_op(
      "raise", raise, [](const Value&, const Value&) { return Value(); })(broken.loss);
  const Program step =
      compile({broken.x, broken.y}, {broken.loss, watched}, Adam{}.minimize(broken.loss));
  const Summary first = fit(step, broken.data, {.epochs = 3, .interrupt = &flag});
  CHECK(first.stop == Stop::interrupted);
  CHECK(first.partial_steps == 3);
  CHECK(fit(step, broken.data, {.epochs = 3, .resume = first}).history == unbroken.history);
  CHECK(same_variables(whole.graph, broken.graph));
}

TEST_CASE("a loss that is no longer finite is an error that names the epoch") {
  const Value w = vector_in(Graph(), {10});
  const Value loss = sum(square(square(w)));
  check_error([&] { fit(compile({}, {loss}, Sgd{.rate = 1}.minimize(loss)), {}); },
              {"epoch 3", "lower the rate"});
  const Value v = vector_in(Graph(), {1e10});
  check_error([&] { fit(compile({}, {}, {{v, v * v}}), {}); }, {"epoch 2"});
}

TEST_CASE("L-BFGS finds the floor of Rosenbrock's valley, and admits a limit") {
  Graph g(DType::f64);
  const Value a = vector_in(g, {-1.2});
  const Value b = vector_in(g, {1});
  const Lbfgs lbfgs({}, sum(square(1 - a) + 100 * square(b - square(a))));
  const Summary start = lbfgs.fit({}, {.iterations = 5});
  CHECK(start.stop == Stop::limit);
  const Summary summary = lbfgs.fit({}, {.resume = start});
  CHECK(summary.stop == Stop::settled);
  CHECK(summary.epochs() < 80);
  CHECK(std::ranges::is_sorted(summary.history, std::greater()));
  CHECK(gap(numbers_of(concatenate({a, b})), {1, 1}) < 1e-8);
}

}  // namespace
}  // namespace weft::test
