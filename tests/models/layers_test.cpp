#include <cmath>

#include "support.hpp"

namespace weft::test {
namespace {

TEST_CASE("a 2-D convolution is the sum over its window") {
  Graph g(DType::f64);
  const Tensor image = random_tensor({2, 5, 6, 3}, 1, DType::f64);
  const Value y = conv2d(g.constant(image), 4, 3, "c", {.stride = 2, .padding = 1});
  REQUIRE(y.shape() == Shape{2, 3, 3, 4});
  const Tensor w = g.read(g.variable("c.weight"));
  Numbers expected(y.shape().size());
  for (Index i = 0; i < std::ssize(expected); ++i) {
    for (Index k = 0; k < 27; ++k) {
      const Index row = i / 12 % 3 * 2 - 1 + k / 9;
      const Index column = i / 4 % 3 * 2 - 1 + k / 3 % 3;
      if (row < 0 || row >= 5 || column < 0 || column >= 6) continue;
      expected[i] += image.at(((i / 36 * 5 + row) * 6 + column) * 3 + k % 3) * w.at(k * 4 + i % 4);
    }
  }
  CHECK(gap(numbers_of(y), expected) < 1e-13);
}

TEST_CASE("Glorot's limit for a convolution counts the window on both sides") {
  Graph g;
  conv2d(g.input("image", {batch, 8, 8, 16}), 32, 3, "square");
  conv1d(g.input("series", {batch, 8, 16}), 32, 5, "line", {.filters = {.bias = {}}});
  for (const auto& [name, positions] : {std::pair{"square.weight", 9}, {"line.weight", 5}}) {
    const double share =
        numbers_of(max(abs(g.variable(name))))[0] / std::sqrt(6.0 / (positions * (16 + 32)));
    CHECK((share > 0.99 && share <= 1));
  }
}

TEST_CASE("1-D convolution and pooling") {
  Graph g;
  const Value x = reshape(vector_in(g, {1, 5, 2, 4}), {1, 4, 1});
  CHECK(numbers_of(conv1d(x, 1, 2, "", {.filters = {.weight = init::constant(1)}})) ==
        Numbers{6, 7, 6});
  CHECK(numbers_of(max_pool(x, 2)) == Numbers{5, 4});
  CHECK(numbers_of(average_pool(x, 2, 1)) == Numbers{3, 3.5, 3});
  CHECK(numbers_of(max_pool(reshape(x, {1, 2, 2, 1}), 2)) == Numbers{5});
}

TEST_CASE("batch norm follows each minibatch while it trains, and is frozen otherwise") {
  Graph g;
  const Value x = g.input("x", {batch, 1});
  const Value y = batch_norm(x, "n");
  const Program step = compile({x}, {y}, Sgd{.rate = 0}.minimize(sum(y)));
  const auto statistics = [&] {
    return numbers_of(concatenate({g.variable("n.mean"), g.variable("n.variance")}));
  };
  const Tensor rows = Tensor::from<float>({0, 2}, {2, 1});
  CHECK(gap(step({rows})[0].to_vector<double>(), {-1, 1}) < 1e-5);
  CHECK(gap(statistics(), {0.1, 1.1}) < 1e-7);
  CHECK(step({rows.rows(1, 2)})[0].item() == 0);
  step({rows.rows(0, 0)});
  const Numbers kept = statistics();
  CHECK(gap(kept, {0.29, 1.1}) < 1e-7);

  const Value count = g.state("count", Tensor::zeros({}));
  for (const Program& frozen : {compile({x}, {y}), compile({x}, {y}, {{count, count + 1}})})
    CHECK(gap(frozen({rows})[0].to_vector<double>(),
              {-0.29 / std::sqrt(1.1), 1.71 / std::sqrt(1.1)}) < 1e-5);
  CHECK(statistics() == kept);

  const Folder folder;
  save_variables(g, folder.path("net"));
  Graph other;
  batch_norm(other.input("x", {batch, 1}), "n");
  load_parameters(other, folder.path("net"));
  CHECK(other.read(other.variable("n.mean")).item() == kept[0]);
  CHECK(gap(step({Tensor::from<float>({1e6, 1e6 + 2}, {2, 1})})[0].to_vector<double>(), {-1, 1}) <
        1e-5);
}

TEST_CASE(
    "a network of images has the same statistics at any thread count, and the right gradient") {
  const auto train = [](int threads) {
    Graph g;
    const Value x = g.input("x", {batch, 12, 12, 3});
    const Value loss = mean(sin(rms_norm(batch_norm(conv2d(x, 20, 3), "n")) + 1));
    with_threads(threads, [&] {
      fit(compile({x}, {loss}, Adam{}.minimize(loss)), {random_tensor({81, 12, 12, 3}, 1)},
          {.epochs = 2, .batch_size = 40});
    });
    return g.read(g.variable("n.variance"));
  };
  CHECK(identical(train(1), train(3)));

  Graph g(DType::f64);
  const Value x = g.parameter("x", {4, 2, 3}, init::normal(2));
  const auto with_slope = [&](const Value& y) {
    return compile({}, {y, grad(sum(sin(y)), x)}, {}, {.training = true})();
  };
  const std::vector<std::pair<Value, Value>> pairs{
      {batch_norm(x),
       (x - mean(x, {0, 1})) / sqrt(mean(square(x - mean(x, {0, 1})), {0, 1}) + 1e-5)},
      {rms_norm(x), x / sqrt(square(norm(x, -1, true)) / 3 + 1e-5)}};
  for (const auto& [layer, formula] : pairs) {
    for (const std::size_t i : {0, 1})
      CHECK(gap(with_slope(layer)[i], with_slope(formula)[i]) < 1e-13);
  }
}

TEST_CASE("copies of a batch norm move its statistics in turn, each by its own rows") {
  Graph g(DType::f64);
  const Value x = g.input("x", {batch, 1});
  const Value z = g.input("z", {batch, 1});
  const Value y = batch_norm(x, "n", {.momentum = 0.5});
  const Value twin = substitute(y, {{x, z}});
  const auto statistics_after = [&](const Inputs& inputs, const Value& loss, const Numbers& feed) {
    std::vector<Tensor> feeds;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      feeds.push_back(Tensor::from<double>({feed[2 * i], feed[2 * i + 1]}, {2, 1}));
    compile(inputs, {}, Sgd{}.minimize(sum(sin(loss))))(feeds);
    return numbers_of(concatenate({g.variable("n.mean"), g.variable("n.variance")}));
  };
  CHECK(statistics_after({z}, twin, {6, 10}) == Numbers{4, 4.5});
  CHECK(statistics_after({x}, y, {1, 3}) == Numbers{3, 3.25});
  CHECK(statistics_after({x, z}, y * twin, {0, 2, 7, 9}) == Numbers{5, 2.3125});
  const Value of_its_own_result = substitute(y, {{x, 0 * y + x + 4}});
  CHECK(statistics_after({x}, of_its_own_result, {0, 2}) == Numbers{4, 2.078125});
}

TEST_CASE("batch norm on a loop's state is refused, as its statistics could not follow") {
  Graph g;
  const Value x = g.input("x", {batch, 3});
  const auto cell = [](const Inputs& h, const Inputs&) -> Inputs {
    return {batch_norm(h[0], "n")};
  };
  const Value loss = sum(scan({x}, {}, cell, {.steps = 2}).last[0]);
  check_error([&] { compile({x}, {}, Sgd{}.minimize(loss)); },
              {"n.mean", "inside the function of a scan", "layer_norm"});

  // On what no step changes, it is as good as outside.
  const auto adds = [&](const Inputs& h, const Inputs&) -> Inputs {
    return {h[0] + batch_norm(x, "fixed", {.momentum = 1})};
  };
  const Value total = sum(scan({x}, {}, adds, {.steps = 2}).last[0]);
  compile({x}, {total},
          Sgd{}.minimize(total, {g.variable("fixed.bias")}))({Tensor::full({2, 3}, 7)});
  CHECK(numbers_of(g.variable("fixed.mean")) == Numbers{7, 7, 7});
}

TEST_CASE("recurrent cells follow their equations") {
  Graph g(DType::f64);
  const Numbers xs{0.5, -1, 2};
  const Value x = reshape(vector_in(g, xs), {1, 3, 1});
  const Value simple = elman(x, 1, "e").back();
  const Value gated = gru(x, 1, "g").back();
  const auto w = [&](const std::string& name) {
    return g.read(g.variable(name + ".weight")).item();
  };
  const auto logistic = [](double z) { return 1 / (1 + std::exp(-z)); };
  double e = 0;
  double h = 0;
  for (const double input : xs) {
    e = std::tanh(input * w("e.input") + e * w("e.state"));
    const double r = logistic(input * w("g.reset.input") + h * w("g.reset.state"));
    const double z = logistic(input * w("g.update.input") + h * w("g.update.state"));
    h = (1 - z) * std::tanh(input * w("g.new.input") + r * h * w("g.new.state")) + z * h;
  }
  CHECK(gap(numbers_of(concatenate({simple, gated})), {e, h}) < 1e-14);
}

TEST_CASE("a network of every layer has the right gradients") {
  Graph g;
  const Value words = g.input("words", {batch, 6}, DType::i32);
  const Value sequence = max_pool(conv1d(layer_norm(embedding(words, 5, 3)), 4, 3), 2);
  const Dense shared(g, 2, 2);
  const Value loss =
      sum(square(shared(gru(sequence, 2).back()) - 2 * shared(elman(sequence, 2).back())));
  check_ok(
      check_gradient(loss, g.parameters(), {{words, random_labels(18, 5, 1).reshaped({3, 6})}}));
}

TEST_CASE("layer_norm standardises each row") {
  CHECK(gap(numbers_of(layer_norm(vector_in(Graph(), {10000, 10002}))), {-1, 1}) < 1e-5);
}

TEST_CASE("dropout acts only in a program that trains") {
  Graph g;
  const Value w = g.parameter("w", Tensor::full({100'000}, 1));
  const Value dropped = dropout(w, 0.25);
  CHECK(numbers_of(dropped) == Numbers(100'000, 1));
  const Program step =
      compile({}, {mean(equal(dropped, 0)), mean(dropped)}, Sgd{.rate = 0}.minimize(sum(dropped)));
  const std::vector<Tensor> first = step();
  CHECK(gap({first[0].item(), first[1].item()}, {0.25, 1}) < 0.01);
  CHECK(step()[0].item() != first[0].item());
}

TEST_CASE("row and class weights") {
  Graph g;
  CHECK(numbers_of(weighted_mean(vector_in(g, {1, 5, INFINITY}), vector_in(g, {3, 1, 0}))) ==
        Numbers{2});
  CHECK(gap(balanced_class_weights(Tensor::from({0, 0, 0, 2}, {4}), 3).to_vector<double>(),
            {2.0 / 3, 0, 2}) < 1e-15);
}

}  // namespace
}  // namespace weft::test
