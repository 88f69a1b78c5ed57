// Recurrent layers, sources of batches, and EM for models that bring their own steps.

#include <algorithm>
#include <cmath>
#include <thread>

#include "support.hpp"

namespace weft::test {
namespace {

using Layer = Recurrent (*)(const Traced&, const RecurrentOptions&);
constexpr std::array<Layer, 3> recurrent_layers{lstm, gru, elman};

TEST_CASE("an LSTM follows its equations") {
  Graph g(DType::f64);
  const Recurrent run = lstm(g.constant(Tensor::full({1, 2, 1}, 1, DType::f64)), {.units = 1});
  g.write(g.variable("lstm.input.weight"), Tensor::from(Numbers{1, 2, 3, 4}, {1, 4}));
  g.write(g.variable("lstm.state.weight"), Tensor::from(Numbers{-1, -2, -3, -4}, {1, 4}));
  const auto gate = [](double z) { return 1 / (1 + std::exp(-z)); };
  Numbers expected;
  double c = 0;
  for (double h = 0; expected.size() < 2; expected.push_back(h)) {
    const double z = 1 - h;
    c = gate(2 * z + 1) * c + gate(z) * std::tanh(3 * z);
    h = gate(4 * z) * std::tanh(c);
  }
  CHECK(gap(numbers_of(run.each), expected) < 1e-14);
  CHECK(gap(numbers_of(run.state[1]), {c}) < 1e-14);
}

TEST_CASE("a GRU on a loop equals the unrolled one, whose parameters it can load") {
  const Tensor rows = random_tensor({3, 5, 2}, 1);
  Graph looped;
  Graph unrolled;
  const Value each = gru(looped.constant(rows), {.units = 4}).each;
  const Value stacked = stack(gru(unrolled.constant(rows), 4), 1);
  write_variables(looped, read_variables(unrolled));
  CHECK(gap(numbers_of(each), numbers_of(stacked)) < 1e-6);
}

TEST_CASE(
    "padding changes neither the states nor the gradients of a stacked layer that goes both ways") {
  for (const Layer layer : recurrent_layers) {
    Graph g(DType::f64);
    const Value x = g.input("x", {batch, g.symbol("steps"), 2});
    const Value lengths = g.input("lengths", {batch}, DType::i32);
    const Recurrent run =
        layer(x, {.units = 3, .layers = 2, .both_ways = true, .lengths = lengths});
    Inputs outputs = grad(sum(sin(run.each)) + sum(square(run.last)), g.parameters());
    outputs.push_back(sum(run.last, 0));
    outputs.push_back(sum(sum(run.each, 0), 0));
    const Program program = compile({x, lengths}, outputs);

    const std::vector<std::int32_t> counts{4, 0, 2};
    Tensor padded = random_tensor({3, 4, 2}, 1, DType::f64);
    std::vector<Numbers> totals(outputs.size());
    for (Index row = 0; row < 3; ++row) {
      const std::span<double> own = padded.elements<double>().subspan(8 * row, 8);
      std::fill(own.begin() + Index{2} * counts[row], own.end(), NAN);
      const std::vector<Tensor> alone = program(
          {Tensor::view(own.data(), {1, counts[row], 2}), Tensor::from({counts[row]}, {1})});
      for (std::size_t i = 0; i < alone.size(); ++i) {
        totals[i].resize(alone[i].size());
        for (Index j = 0; j < alone[i].size(); ++j) totals[i][j] += alone[i].at(j);
      }
    }
    const std::vector<Tensor> together = program({padded, Tensor::from(counts, {3})});
    for (std::size_t i = 0; i < together.size(); ++i)
      CHECK(gap(together[i].to_vector<double>(), totals[i]) < 1e-12);
    check_error([&] { program({padded, Tensor::from<std::int32_t>({4, 5, 2}, {3})}); },
                {"lengths", "5", "0 to 4"});
  }
}

TEST_CASE("a layer goes on from the state that it ended in, and checkpoints change nothing") {
  const auto run_over = [](Index first, const Inputs& state, bool checkpoint) {
    Graph g(DType::f64);
    Inputs start;
    for (const Value& one : state) start.push_back(g.constant(compile({}, {one})()[0]));
    const Value x = slice(g.constant(random_tensor({2, 7, 3}, 1, DType::f64)), 1,
                          std::max<Index>(first, 0), first < 0 ? -first : 7);
    return lstm(x, {.units = 4, .layers = 2, .state = start, .checkpoint = checkpoint});
  };
  const Recurrent whole = run_over(0, {}, false);
  CHECK(gap(numbers_of(run_over(3, run_over(-3, {}, false).state, false).last),
            numbers_of(whole.last)) < 1e-14);
  const auto slope = [](const Recurrent& run) {
    return numbers_of(grad(sum(run.each), run.each.graph().parameters()[0]));
  };
  CHECK(gap(slope(run_over(0, {}, true)), slope(whole)) < 1e-13);
}

TEST_CASE("recurrent layers name what they cannot take, and unnamed ones load in their order") {
  Graph g;
  const Value x = g.input("x", {batch, g.symbol("steps"), 4});
  check_error([&] { lstm(x, {}); }, {"lstm", "0 units"});
  check_error([&] { gru(x, 4); }, {"gru(x, {.units = 4})"});
  check_error([&] { lstm(x, {.units = 2, .lengths = sum(x)}); }, {"one i32 for each row"});
  check_error([&] { lstm(x, {.units = 2, .state = {x}}); }, {"2 Values", "1 were given"});

  const auto three_layers = [](std::uint64_t seed) {
    Graph graph(DType::f32, seed);
    Value h = graph.input("x", {batch, 5, 4});
    for (int i = 0; i < 3; ++i) h = lstm(h, {.units = 4}).each;
    return graph;
  };
  const Folder folder;
  const Graph saved = three_layers(1);
  const Graph loaded = three_layers(2);
  save_variables(saved, folder.path("net"));
  load_variables(loaded, folder.path("net"));
  CHECK(identical(loaded.read(loaded.parameters().back()), saved.read(saved.parameters().back())));
}

/// A model with dropout, and batches of three lengths that reuse one piece of memory.
struct Sourced {
  Sourced()
      : x(g.input("x", {batch, g.symbol("steps"), 1})),
        loss(mean(square(dense(dropout(gru(x, {.units = 3}).last, 0.1), 1, "out") - mean(x, 1)))),
        updates(Adam{.rate = 0.02}.minimize(loss)),
        step(step_for(loss)) {}

  [[nodiscard]] Program step_for(const Value& output) const {
    return compile({x}, {output}, updates);
  }
  std::vector<Tensor> make(BatchRequest request) {
    numbers.push_back(request.number);
    for (float& number : memory) number = static_cast<float>(request.random.normal());
    return {Tensor::view(memory.data(), {2 + request.number, 1 + request.number % 3, 1})};
  }
  BatchSource source() { return {6, std::bind_front(&Sourced::make, this)}; }
  [[nodiscard]] Tensor weight() const { return g.read(g.variable("out.weight")); }

  Graph g;
  Value x;
  Value loss;
  Updates updates;
  Program step;
  std::array<float, 32> memory{};
  std::vector<Index> numbers;
};

TEST_CASE("fit takes each batch of a source once an epoch, and resumes exactly") {
  Sourced whole;
  const Summary expected = fit(whole.step, whole.source(), {.epochs = 20});
  CHECK(expected.loss() < expected.history[0] / 2);
  CHECK(
      std::ranges::is_permutation(std::span(whole.numbers).first(6), std::array{0, 1, 2, 3, 4, 5}));
  CHECK(!std::equal(whole.numbers.begin(), whole.numbers.begin() + 6, whole.numbers.begin() + 6));

  Sourced broken;
  InterruptFlag stop = false;
  const auto interrupt = elementwise_op(
      "interrupt",
      [&](auto steps_done) {
        stop = stop || steps_done == 15;
        return 0 * steps_done;
      },
      [](const Value& x, const Value&) { return ones_like(x); });
  const Program interrupting = broken.step_for(
      broken.loss + cast_like(interrupt(broken.g.variable("adam.step")), broken.loss));
  const Summary first = fit(interrupting, broken.source(), {.epochs = 20, .interrupt = &stop});
  CHECK((first.stop == Stop::interrupted && first.epochs() == 2 && first.partial_steps == 4));
  CHECK(fit(broken.step, broken.source(), {.epochs = 20, .resume = first}).history ==
        expected.history);
  CHECK(identical(broken.weight(), whole.weight()));
}

TEST_CASE("a source runs on another thread, may end its own epochs, and has its faults passed on") {
  Sourced model;
  std::thread::id maker;
  const BatchSource stream([&](const BatchRequest& request) {
    maker = std::this_thread::get_id();
    return request.number < 3 + request.epoch ? model.make(request) : std::vector<Tensor>();
  });
  fit(model.step, stream, {.epochs = 2});
  CHECK(maker != std::this_thread::get_id());
  CHECK(model.numbers == std::vector<Index>{0, 1, 2, 0, 1, 2, 3});
  CHECK(fit(model.step, model.source(), {.goal = 0.1}).stop == Stop::goal);

  const auto fit_to = [&](const BatchSource& source) { fit(model.step, source); };
  check_error(
      [&] {
        fit_to({4, [](const BatchRequest&) -> std::vector<Tensor> { fail("the disk is gone"); }});
      },
      {"the disk is gone"});
  check_error(
      [&] { fit_to({4, [](const BatchRequest&) { return std::vector{Tensor::zeros({2, 2})}; }}); },
      {"input x", "[2, 2]"});
  check_error(
      [&] { fit_to(BatchSource([](const BatchRequest&) { return std::vector<Tensor>(); })); },
      {"no rows"});
  check_error([&] { fit_to({0, std::bind_front(&Sourced::make, &model)}); }, {"not 0"});
}

TEST_CASE("EM takes any log-likelihood, with a closed form or with Q") {
  // Exponential times, of which those past 2 are only known to be so. The estimate of the rate is
  // the number seen over the total time.
  const Tensor times = Tensor::from(Numbers{0.5, 2, 1, 2, 0.25}, {5});
  for (const bool in_closed_form : {true, false}) {
    Graph g(DType::f64);
    const Value t = g.input("t", {batch});
    const Value log_rate = g.parameter("log_rate", Tensor::full({}, 1, DType::f64));
    EmSteps steps{(t < 2) * log_rate - exp(log_rate) * t, {t + (t >= 2) * exp(-log_rate)}};
    check_error([&] { Em({t}, steps); }, {"no M-step"});
    EmSteps wrong = steps;
    wrong.closed_form = [&](const Inputs&) {
      return std::vector<Updates>{{{log_rate, log_rate + 1}}};
    };
    check_error([&] { return Em({t}, wrong).fit({times}); }, {"cycle 1 lowered"});
    if (in_closed_form) {
      steps.closed_form = [&](const Inputs& whole) {
        return std::vector<Updates>{{{log_rate, -log(mean(whole[0]))}}};
      };
    } else {
      steps.expected_log_likelihood = [&](const Inputs& whole) {
        return sum(log_rate - exp(log_rate) * whole[0]);
      };
    }
    const Summary summary = Em({t}, steps).fit({times}, {.tolerance = 1e-12});
    CHECK(gap({std::exp(g.read(log_rate).item())}, {3 / 5.75}) < 1e-5);
    CHECK(std::ranges::is_sorted(
        summary.history, [](double later, double earlier) { return later < earlier - 1e-12; }));
  }
}

}  // namespace
}  // namespace weft::test
