// What fit, Lbfgs and Em have in common: when they stop, what they say, and what a failure leaves.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support.hpp"

namespace weft::test {
namespace {

using LossOf = std::function<Value(const Value&)>;

struct Ending {
  Stop stop;
  Numbers weights;
};

Ending by_lbfgs(DType dtype, const Numbers& start, const LossOf& loss) {
  const Value w = vector_in(Graph(dtype), start);
  const Summary summary = Lbfgs({}, sum(loss(w))).fit({});
  CHECK(std::ranges::is_sorted(summary.history, std::greater()));
  return {summary.stop, numbers_of(w)};
}

Ending by_descent(double rate, const Numbers& start, const LossOf& f) {
  const Value w = vector_in(Graph(), start);
  const Value loss = sum(f(w));
  return {
      fit(compile({}, {loss}, Sgd{rate}.minimize(loss)), {}, {.epochs = 2000, .tolerance = 1e-5})
          .stop,
      numbers_of(w)};
}

void check_settled_at(const Ending& outcome, const Numbers& best, double tolerance = 1e-3) {
  CHECK(to_string(outcome.stop) == "settled");
  for (std::size_t i = 0; i < best.size(); ++i)
    CHECK_MESSAGE(std::abs(outcome.weights[i] / best[i] - 1) < tolerance, outcome.weights[i],
                  " for ", best[i]);
}

/// 10 a - 2 ln sqrt a, which throws unless a is positive, and is least at 0.1.
Value barrier(const Value& a) { return 10 * sum(a) - 2 * sum(log(cholesky(reshape(a, {1, 1})))); }

TEST_CASE("L-BFGS finds the optimum whatever the units of the loss and of each weight") {
  for (const DType dtype : {DType::f32, DType::f64}) {
    for (const double scale : {1e-25, 1e-9, 1e9, 1e25}) {
      INFO(scale);
      check_settled_at(by_lbfgs(dtype, {0}, [&](const Value& w) { return scale * square(w - 3); }),
                       {3});
      check_settled_at(
          by_lbfgs(dtype, {0},
                   [&](const Value& w) { return square(w / std::sqrt(scale) - 3) + 1; }),
          {3 * std::sqrt(scale)});
    }
    check_settled_at(
        by_lbfgs(dtype, {0},
                 [](const Value& w) { return 1e9 + square(square(w - 3)) + square(w - 3); }),
        {3});
    check_settled_at(by_lbfgs(dtype, {51}, [](const Value& w) { return exp(w - 1) - w; }), {1});
    check_settled_at(by_lbfgs(dtype, {10'000},
                              [](const Value& tau) {
                                const Value t = tau.graph().constant(
                                    random_tensor({50}, 1, tau.dtype(), 0, 50'000));
                                return mean(square(exp(-t / tau) - exp(-t / 20'000)));
                              }),
                     {20'000});
    check_settled_at(
        by_lbfgs(dtype, {0, 0, 0},
                 [](const Value& w) {
                   const Value u =
                       w * w.graph().constant(Tensor::from({1e6, 1.0, 1e-6}, {3}).cast(w.dtype())) -
                       1;
                   return sum(square(u)) + square(sum(u)) + 1;
                 }),
        {1e-6, 1, 1e6});
  }
}

TEST_CASE("L-BFGS does not settle in the valley of nearly collinear inputs") {
  Graph g(DType::f64);
  Numbers years(31);
  std::iota(years.begin(), years.end(), 1990);
  const Value t = g.constant(Tensor::from(years, {31, 1}));
  const Value powers = concatenate({t, square(t), pow(t, 3)}, 1);
  const Value x = deviations(powers, 0) / sqrt(variance(powers, 0));
  const Value y = pow((t - 2005) / 10, 3);
  const Summary summary = Lbfgs({}, mean(square(dense(x, 1) - y))).fit({});
  CHECK(summary.stop == Stop::settled);
  CHECK(summary.loss() < 1e-12);
}

TEST_CASE("a trial that throws or is not finite is a step too long") {
  check_settled_at(by_lbfgs(DType::f32, {0.5}, barrier), {0.1});
  check_settled_at(by_lbfgs(DType::f32, {0.5}, [](const Value& a) { return 10 * a - log(a); }),
                   {0.1});
  for (const MStep m_step : {MStep::newton, MStep::gradient}) {
    Graph g;
    const Value x = g.input("x", {batch, 1});
    const Value a = vector_in(g, {0.5});
    const Summary summary =
        Em({x}, {x - barrier(a), g.constant(Tensor::zeros({1}))}, {.m_step = m_step})
            .fit({Tensor::zeros({4, 1})});
    check_settled_at({summary.stop, numbers_of(a)}, {0.1});
  }
}

TEST_CASE("a point that is no minimum is not called settled") {
  const auto stop = [](const Numbers& start, const LossOf& loss) {
    return to_string(by_lbfgs(DType::f32, start, loss).stop);
  };
  CHECK(stop({-200}, [](const Value& w) { return square(sigmoid(w) - 0.5); }) == "stalled");
  CHECK(stop({2}, [](const Value& w) { return where(w > 1, w, NAN); }) == "stalled");
  check_error([&] { stop({0}, [](const Value& w) { return square(w - 3) + sqrt(square(w)); }); },
              {"gradient is not finite"});
}

TEST_CASE("a saddle is left, and a plateau beside a live weight is admitted") {
  for (const Index width : {1, 50}) {
    Graph g;
    const Value a = g.parameter("a", {width}, init::zeros());
    const Value b = g.parameter("b", {width}, init::zeros());
    const Value c = g.parameter("c", {}, init::constant(1));
    const Value loss = square(sum(a * b) - 1) + 10 * square(c);
    CHECK(fit(compile({}, {loss}, Sgd{}.minimize(loss)), {}, {.epochs = 999, .tolerance = 1e-5})
              .stop == Stop::stalled);
    CHECK(Lbfgs({}, loss).fit({}).loss() < 1e-9);
  }
  Graph g;
  const Value far = square(exp(-200 / vector_in(g, {1})) - 0.5);
  CHECK(Lbfgs({}, sum(far + square(vector_in(g, {0}) - 1))).fit({}).stop == Stop::stalled);
}

TEST_CASE("L-BFGS fits many inputs that are far from centred") {
  const auto fitted = [](double offset) {
    Graph g(DType::f64);
    const Value x = g.constant(random_tensor({300, 70}, 1, DType::f64));
    const Value y = sum(x, 1, true) / 5 + g.constant(random_tensor({300, 1}, 2, DType::f64));
    return Lbfgs({}, mean(square(dense(x + offset, 1) - y))).fit({});
  };
  CHECK(fitted(1000).stop == Stop::settled);
  CHECK(fitted(1000).loss() < 1.02 * fitted(0).loss());
}

TEST_CASE("a goal is reached only by the point that is left") {
  const Value w = vector_in(Graph(), {1});
  const Value loss = sum(square(w));
  CHECK(fit(compile({}, {loss}, Sgd{5}.minimize(loss)), {}, {.epochs = 3, .goal = 1}).stop ==
        Stop::limit);
}

TEST_CASE("a failure in the second epoch keeps what the first has learned") {
  Graph g;
  const Value y = g.input("y", {batch});
  const Value w = g.parameter("w", {}, init::constant(100));
  const Value loss = mean(square(w - y));
  const Schedule breaks = [](const Value& step) { return where(step < 12, 1, NAN); };
  double after_first = 0;
  check_error(
      [&] {
        fit(compile({y}, {loss}, Sgd{0.1, breaks}.minimize(loss)), {Tensor::zeros({40})},
            {.batch_size = 4, .on_epoch = [&](const Epoch&) { after_first = numbers_of(w)[0]; }});
      },
      {"epoch 2"});
  CHECK(numbers_of(w)[0] == after_first);
}

TEST_CASE("rows that go bad leave the end of the best epoch") {
  Graph g;
  const Value y = g.input("y", {batch});
  const Value w = g.parameter("w", {}, init::constant(100));
  const Value loss = mean(square(w - y));
  Tensor rows = Tensor::zeros({40});
  double after_second = 0;
  const auto spoil = [&](const Epoch& epoch) {
    after_second = numbers_of(w)[0];
    if (epoch.number == 2) rows.elements<float>()[9] = NAN;
  };
  check_error(
      [&] {
        fit(compile({y}, {loss}, Sgd{0.1}.minimize(loss)), {rows},
            {.batch_size = 4, .on_epoch = spoil});
      },
      {"epoch 3"});
  CHECK(numbers_of(w)[0] == after_second);
}

TEST_CASE("EM does not settle at the saddle where its experts are the same") {
  Graph g;
  const Value x = g.input("x", {batch, 1});
  const Value y = g.input("y", {batch, 1});
  const DenseOptions zeros{.weight = init::zeros()};
  const Mixture mixture{-2 * square(y - dense(x, 2, "experts", zeros)), dense(x, 2, "gate", zeros)};
  const Tensor xs = random_tensor({200, 1}, 1);
  const Tensor ys = compile({x}, {4 * abs(x)})({xs})[0];
  const Summary summary = Em({x, y}, mixture).fit({xs, ys});
  CHECK((summary.stop == Stop::stalled || summary.loss() > -20));
}

TEST_CASE("fit says settled at an optimum, and nowhere else") {
  const auto bowl = [](const Value& w) { return square(w - 3) + 1; };
  check_settled_at(by_descent(0.1, {0}, bowl), {3}, 5e-3);
  check_settled_at(by_descent(0.003, {0}, bowl), {3}, 5e-3);
  check_settled_at(by_descent(0.01, {0}, [](const Value& w) { return square(w - 3); }), {3});
  check_settled_at(by_descent(0.1, {0}, [](const Value& w) { return square(w - 3) + 1e4; }), {3},
                   0.02);
  CHECK(by_descent(1e-7, {0}, bowl).stop != Stop::settled);
  CHECK(by_descent(1e-12, {1}, bowl).stop == Stop::stalled);
  const Ending half_done = by_descent(0.1, {0, 0}, [](const Value& w) {
    return square(w * w.graph().constant(Tensor::from({1.F, 1e-6F}, {2})) - 3);
  });
  CHECK(half_done.stop == Stop::stalled);
  CHECK(half_done.weights[1] < 1);
}

TEST_CASE("minibatches settle, and the test changes no bit of the run") {
  const auto run = [](double tolerance, Index epochs) {
    Graph g;
    const Value x = g.input("x", {batch, 3});
    const Value y = g.input("y", {batch, 1});
    const Value loss = mean(square(dense(x, 1, "line") - y));
    const Summary summary = fit(compile({x, y}, {loss}, Sgd{.rate = 0.01}.minimize(loss)),
                                {random_tensor({500, 3}, 1), random_tensor({500, 1}, 2)},
                                {.epochs = epochs, .tolerance = tolerance});
    return std::pair(summary, g.read(g.variable("line.weight")));
  };
  const auto [summary, weights] = run(1e-3, 500);
  CHECK(summary.stop == Stop::settled);
  CHECK(identical(weights, run(0, summary.epochs()).second));
}

TEST_CASE("EM with steps that are far too short does not settle where it starts") {
  Graph g(DType::f64);
  const Value x = g.input("x", {batch, 1});
  const Value mean = vector_in(g, {0});
  const Em em({x}, {-square(x - 1e-4 * mean), g.constant(Tensor::zeros({1}, DType::f64))},
              {.m_step = MStep::gradient});
  const Summary summary = em.fit({Tensor::from({1.0, 3.0}, {2, 1})});
  check_settled_at({summary.stop, numbers_of(mean)}, {20'000});
  CHECK(std::ranges::is_sorted(summary.history));
}

/// One weight that each method moves from -2 towards the training rows' 1.
struct Contest {
  Graph g{DType::f64};
  Value y = g.input("y", {batch, 1});
  Value w = g.parameter("w", {}, init::constant(-2));
  Value losses = square(square(y - w));
  std::vector<Tensor> rows{Tensor::full({2, 1}, 1, DType::f64)};

  template <class Options>
  Summary run(const Options& options) {
    if constexpr (std::same_as<Options, LbfgsOptions>) {
      return Lbfgs({y}, mean(losses)).fit(rows, options);
    } else if constexpr (std::same_as<Options, EmOptions>) {
      EmOptions upward = options;
      if (options.goal) upward.goal = -2 * *options.goal;
      return Em({y}, {-losses, g.constant(Tensor::zeros({1}, DType::f64))}).fit(rows, upward);
    } else {
      return fit(compile({y}, {mean(losses)}, Adam{.rate = 0.3}.minimize(mean(losses))), rows,
                 options);
    }
  }
};

TEST_CASE_TEMPLATE("every method has a goal, patience and an interrupt, and restores after a throw",
                   Options, FitOptions, LbfgsOptions, EmOptions) {
  CHECK(Contest().run(Options{.goal = 0.5}).stop == Stop::goal);
  InterruptFlag flag = false;
  const Summary cut = Contest().run(Options{
      .on_epoch = [&](const Epoch& epoch) { flag = epoch.number == 2; }, .interrupt = &flag});
  CHECK((cut.stop == Stop::interrupted && cut.epochs() == 2));

  const std::vector<Tensor> held_out{Tensor::full({1, 1}, -0.5, DType::f64)};
  Contest early;
  Numbers path;
  const auto note = [&](const Epoch&) { path.push_back(numbers_of(early.w)[0]); };
  const Summary summary = early.run(Options{.held_out = held_out, .patience = 2, .on_epoch = note});
  CHECK(summary.stop == Stop::early);
  CHECK(summary.epochs() == summary.best_epoch + 2);
  const double best = std::ranges::min(path, {}, [](double w) { return std::abs(w + 0.5); });
  CHECK(numbers_of(early.w)[0] == best);

  Contest thrown;
  const auto give_up = [&](const Epoch& epoch) {
    if (epoch.number == summary.epochs()) throw std::range_error("enough");
  };
  CHECK_THROWS_AS(thrown.run(Options{.held_out = held_out, .patience = 9, .on_epoch = give_up}),
                  std::range_error);
  CHECK(numbers_of(thrown.w)[0] == best);

  const std::vector<Tensor> broken{Tensor::full({1, 1}, NAN, DType::f64)};
  check_error([&] { Contest().run(Options{.held_out = broken, .patience = 3}); },
              {"held-out loss is NaN"});
  check_error([&] { Contest().run(Options{.patience = 3}); }, {"patience needs held-out rows"});
}

TEST_CASE("a run that diverges or throws leaves the best point that it found") {
  // The rate grows with each step, so it first converges and then explodes.
  const Value w = vector_in(Graph(), {1});
  const Value loss = sum(square(w));
  const Schedule growing = [](const Value& step) { return pow(2.0, step); };
  double least = INFINITY;
  check_error(
      [&] {
        fit(compile({}, {loss}, Sgd{0.01, growing}.minimize(loss)), {},
            {.on_epoch = [&](const Epoch& epoch) { least = std::min(least, epoch.loss); }});
      },
      {"diverged"});
  CHECK(least < 0.01);
  CHECK(numbers_of(loss)[0] == least);

  const Value a = vector_in(Graph(), {0.5});
  check_error([&] { fit(compile({}, {barrier(a)}, Sgd{0.02, growing}.minimize(barrier(a))), {}); },
              {"positive definite"});
  CHECK(numbers_of(barrier(a))[0] < 4);

  Graph g;
  const Value x = g.input("x", {batch, 1});
  const Value mean = vector_in(g, {1});
  const Em spoils({x}, {-square(x - mean), g.constant(Tensor::zeros({1}))},
                  {.closed_form = [&](const Value&) {
                    return std::vector<Updates>{{{mean, log(mean + 0.5)}}};
                  }});
  check_error([&] { static_cast<void>(spoils.fit({Tensor::full({2, 1}, -1)})); }, {"diverged"});
  CHECK(std::isfinite(numbers_of(mean)[0]));
}

TEST_CASE("a run that had settled is tested again on other data") {
  Contest contest;
  const Summary first = contest.run(LbfgsOptions{});
  REQUIRE(first.stop == Stop::settled);
  CHECK(contest.run(LbfgsOptions{.resume = first}).history == first.history);
  contest.rows = {Tensor::full({2, 1}, 5, DType::f64)};
  const Stop stop = contest.run(LbfgsOptions{.resume = first}).stop;
  check_settled_at({stop, numbers_of(contest.w)}, {5}, 0.01);
}

TEST_CASE("weights of rows mean the same at any batch size") {
  std::vector<std::int32_t> classes(400);
  std::fill_n(classes.begin(), 8, 1);
  const Tensor labels = Tensor::from(classes, {400});
  for (const Index batch_size : {1, 8, 0}) {
    Graph g;
    const Value y = g.input("y", {batch}, DType::i32);
    const Value logits = vector_in(g, {1, 0});
    // Three times the balanced weights, since their scale must not matter either.
    const Value weights = 3 * gather(g.constant(balanced_class_weights(labels, 2)), y);
    const Value loss = weighted_mean(cross_entropy(broadcast_to(logits, {batch, 2}), y), weights);
    const Index steps = batch_size == 0 ? 1 : 400 / batch_size;
    const double whole = compile({y}, {loss})({labels})[0].item();
    CHECK(fit(compile({y}, {loss}, Sgd{0}.minimize(loss)), {labels},
              {.epochs = 1, .batch_size = batch_size})
              .loss() == doctest::Approx(whole));
    const Sgd sgd{0.5 / static_cast<double>(steps), cosine_decay(60 * steps)};
    fit(compile({y}, {loss}, sgd.minimize(loss)), {labels},
        {.epochs = 60, .batch_size = batch_size});
    CHECK(std::abs(numbers_of(softmax(logits))[1] - 0.5) < 0.01);
  }
}

TEST_CASE("weights of steps do too, and a weighted mean that is no term of the loss stays a mean") {
  const auto reported = [](Index batch_size, Value (*f)(const Value& x, const Value& weights)) {
    Graph g;
    const Value x = g.input("x", {batch});
    const Value weights = g.input("weights", {batch});
    const Value loss = f(x + g.parameter("w", {}, init::zeros()), weights);
    const std::vector<Tensor> rows{Tensor::from({99.F, 101.F, 100.F, 102.F}, {4}),
                                   Tensor::from({1.F, 1.F, 3.F, 3.F}, {4})};
    return fit(compile({x, weights}, {loss}, Sgd{0}.minimize(loss)), rows,
               {.epochs = 1, .batch_size = batch_size, .shuffle = false})
        .loss();
  };
  const auto over_steps = [](const Value& x, const Value& w) {
    return 2 * weighted_mean(stack({x, x}), stack({w, w})) - 1;
  };
  CHECK(reported(1, over_steps) == 200.5);
  CHECK(reported(0, over_steps) == 200.5);
  CHECK(reported(2, [](const Value& x, const Value& w) {
          return weighted_mean(square(x - weighted_mean(x, w)), w);
        }) == 1);
  CHECK(reported(2, [](const Value& x, const Value& w) {
          return square(weighted_mean(x, w) - 100);
        }) == 0.5);
}

TEST_CASE("weights that depend on their minibatch are divided by their own sum") {
  Graph g;
  const Value x = g.input("x", {batch});
  const Value w = g.parameter("w", {}, init::constant(2));
  const Value loss = weighted_mean(0 * x + w, x / sum(x));
  CHECK(fit(compile({x}, {loss}, Sgd{0}.minimize(loss)), {Tensor::full({64}, 1)},
            {.epochs = 1, .batch_size = 4})
            .loss() == 2);
}

TEST_CASE("stop_at_nan in fit looks at a minibatch, not at the whole table") {
  Graph g;
  const Value x = g.input("x", {batch});
  const Value loss = mean(square(x - g.parameter("w", {}, init::zeros())));
  Tensor rows = Tensor::full({100}, 1);
  rows.elements<float>()[97] = NAN;
  const Program step = compile({x}, {loss}, Sgd{}.minimize(loss), {.stop_at_nan = true});
  check_error([&] { fit(step, {rows}, {.batch_size = 10, .shuffle = false}); },
              {"x [10] holds NaN", "element 7"});
}

}  // namespace
}  // namespace weft::test
