// These also run under ThreadSanitizer.

#include <oneapi/tbb/parallel_for.h>

#include <thread>

#include "support.hpp"

namespace weft::test {
namespace {

Tensor train_a_network(std::uint64_t seed) {
  Graph g(DType::f32, seed);
  const Value x = g.input("x", {batch, 96});
  const Value loss = mean(squared_error(dense(dropout(tanh(dense(x, 128)), 0.1), 96, "out"), x));
  fit(compile({x}, {loss}, Adam{}.minimize(loss)), {random_tensor({1500, 96}, 1)},
      {.epochs = 2, .batch_size = 1100});
  return g.read(g.variable("out.weight"));
}

void on_separate_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  for (int i = 0; i < count; ++i) threads.emplace_back(work, i);
}

TEST_CASE("threads: separate graphs train at once") {
  std::array<Tensor, 3> results;
  on_separate_threads(3,
                      [&](int i) { with_threads(2, [&] { results.at(i) = train_a_network(i); }); });
  for (int i = 0; i < 3; ++i) CHECK(identical(results.at(i), train_a_network(i)));
}

TEST_CASE("threads: loops in tiles and in stages train from a source, with the same bits") {
  const auto trained = [](int threads) {
    Graph g;
    const Value x = g.input("x", {batch, g.symbol("steps"), 4});
    const Value loss = mean(square(lstm(x, {.units = 24, .checkpoint = true}).each));
    const BatchSource source(3, [](const BatchRequest& request) {
      return std::vector{random_tensor({40, 9 + request.number, 4}, 1)};
    });
    with_threads(threads,
                 [&] { fit(compile({x}, {loss}, Sgd{}.minimize(loss)), source, {.epochs = 1}); });
    return g.read(g.parameters()[0]);
  };
  CHECK(identical(trained(4), trained(1)));
}

TEST_CASE("threads: many predict from one model at once") {
  Moe model({.epochs = 2});
  model.fit(blobs(300, 3, 1));
  const std::array tables{blobs(1, 1, 2), blobs(3000, 3, 3)};
  std::array<Tensor, 6> results;
  on_separate_threads(6, [&](int i) { results.at(i) = model.probabilities(tables.at(i % 2)); });
  for (int i = 0; i < 6; ++i)
    CHECK(identical(results.at(i), model.probabilities(tables.at(i % 2))));
}

TEST_CASE("threads: an exception from a user's kernel leaves the program usable") {
  const auto picky = elementwise_op(
      "picky", [](auto a) { return a < 100 ? a : throw std::range_error("too big"); },
      [](const Value& a, const Value&) { return ones_like(a); });
  Graph g;
  const Value x = g.input("x", {batch, 64});
  const Value loss = mean(square(dense(picky(x), 64, "layer")));
  const Program step = compile({x}, {loss}, Sgd{}.minimize(loss));
  const Tensor good = random_tensor({2000, 64}, 1);
  Tensor bad = good.clone();
  bad.elements<float>().back() = 1000;
  with_threads(3, [&] {
    const Tensor before = g.read(g.variable("layer.weight"));
    check_error([&] { step({bad}); }, {"too big", "picky"});
    CHECK(identical(before, g.read(g.variable("layer.weight"))));
    const double first = step({good})[0].item();
    CHECK(step({good})[0].item() < first);
  });
}

TEST_CASE("Weft runs inside a user's own TBB loop") {
  std::array<Tensor, 4> results;
  tbb::parallel_for(0, 4, [&](int i) { results.at(i) = train_a_network(i % 2); });
  for (int i = 0; i < 4; ++i) CHECK(identical(results.at(i), train_a_network(i % 2)));
}

}  // namespace
}  // namespace weft::test
