// Values and gradients at the edges of f32, where the plain formula overflows or cancels.

#include <weft/graph/kernels/instruction_set.hpp>
#include <weft/graph/substitute.hpp>

#include <cmath>

#include "support.hpp"

namespace weft::test {
namespace {

constexpr double infinite = INFINITY;

/// Checks each element to a relative error, however small it is.
void check_near(const Numbers& actual, const Numbers& expected, double tolerance = 1e-5) {
  REQUIRE(actual.size() == expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    CHECK_MESSAGE((actual[i] == expected[i] || std::abs(actual[i] / expected[i] - 1) <= tolerance),
                  fmt::format("element {} is {}, not {}", i, actual[i], expected[i]));
  }
}

/// The same for a function's values, compiled and interpreted, and for the slopes of their sum.
void check_function(const std::function<Value(const Value&)>& f, const Numbers& at,
                    const Numbers& values, const Numbers& slopes) {
  for (const std::string& instructions : instruction_sets()) {
    with_instruction_set(instructions, [&] {
      const Value x = vector_in(Graph(), at);
      const Program program = compile({}, {f(x), grad(sum(f(x)), x)});
      for (const std::vector<Tensor>& results : {program(), interpret(program)}) {
        check_near(results[0].to_vector<double>(), values);
        check_near(results[1].to_vector<double>(), slopes);
      }
    });
  }
}

TEST_CASE("equal numbers have no variance, and integers keep their differences") {
  for (const std::size_t count : {3, 10, 1000}) {
    const Value x = vector_in(Graph(), Numbers(count, 98765.43));
    CHECK(numbers_of(variance(x)) == Numbers{0});
    CHECK(numbers_of(variance(x, 0)) == Numbers{0});
    CHECK(numbers_of(layer_norm(x)) == Numbers(count, 0));
  }
  const Value times = Graph().constant(Tensor::from({1700000000, 1700000010, 1700000020}, {3}));
  check_near(numbers_of(variance(times)), {200.0 / 3});
  check_near(numbers_of(variance(times, 0)), {200.0 / 3});
  CHECK(numbers_of(mean(Graph().constant(Tensor::from({1700000001, -1700000000}, {2})))) ==
        Numbers{0.5});
}

TEST_CASE("a quotient has its slopes up to the largest divisor") {
  check_function([](const Value& x) { return 1e10 * (x / (2 * x - 9e37)); }, {9e37}, {1e10},
                 {-1 / 9e27});
}

TEST_CASE("gelu holds far below zero") {
  check_function(gelu, {-6, -12}, {-5.9195259e-9, -2.1317785e-32}, {-3.5468709e-8, -2.5578956e-31});
}

TEST_CASE("logarithms of exponentials hold far in the tails") {
  check_function([](const Value& x) { return log(sigmoid(x)); }, {-200, 20}, {-200, -2.0611537e-9},
                 {1, 2.0611537e-9});
  check_function([](const Value& x) { return log(1 - sigmoid(x)); }, {200}, {-200}, {-1});
  check_function([](const Value& x) { return log1p(-sigmoid(x)); }, {200}, {-200}, {-1});
  check_function([](const Value& x) { return log(1 + exp(x)) + log1p(exp(x)); }, {200}, {400}, {2});
  check_function([](const Value& x) { return log(exp(x)); }, {-200, 200}, {-200, 200}, {1, 1});
  check_function([](const Value& x) { return log(sum(exp(x))); }, {-200, -200}, {std::log(2) - 200},
                 {0.5, 0.5});
  check_function([](const Value& x) { return log(slice(softmax(x), 0, 0, 1)); }, {-200, 0}, {-200},
                 {1, -1});
  check_function([](const Value& x) { return log(softmax(reshape(x, {2, 1}), 0)); }, {-200, 0},
                 {-200, 0}, {1, -1});
  check_function([](const Value& x) { return log(1 - squeeze(sigmoid(expand_dims(x, 1)), 1)); },
                 {200}, {-200}, {-1});
  check_function([](const Value& x) { return log(mean(exp(x))); }, {200, 200}, {200}, {0.5, 0.5});
  const auto by_hand = [](const Value& x) {
    const Value p = sigmoid(x);
    return 0.25 * log(p) + 0.75 * log(1 - p);
  };
  check_function(by_hand, {-200, 200}, {-50, -150}, {0.25, -0.75});
}

TEST_CASE("a logarithm that is restated still has its argument") {
  const Value x = vector_in(Graph(), {0});
  const Value p = sigmoid(x);
  const Value y = sum(log(p));
  CHECK(numbers_of(grad(y, p)) == Numbers{2});
  CHECK(numbers_of(concatenate(grad(y, {x, p}))) == Numbers{0.5, 2});
  CHECK(numbers_of(substitute(y, {{p, x + 1}})) == Numbers{0});
  check_ok(check_gradient(y, {x, p}, {}, {.order = 2}));
}

TEST_CASE("slopes hold where a function has saturated") {
  for (const double x : {2.5, 3.5, 5.0, 6.0, 10.0, 20.0, 40.0}) {
    const double tail = std::exp(-x) / std::pow(1 + std::exp(-x), 2);
    const Value at = vector_in(Graph(), {x, -x, 0});
    check_near(numbers_of(grad(sum(sigmoid(at)), at)), {tail, tail, 0.25}, 5e-5);
    check_near(numbers_of(grad(sum(tanh(at)), at)),
               {std::pow(std::cosh(x), -2), std::pow(std::cosh(x), -2), 1}, 1e-4);
  }
  const Value x = vector_in(Graph(DType::f64), {40});
  check_near(numbers_of(hessian(sum(softplus(x)), x)), {4.248354255291589e-18}, 1e-13);
}

TEST_CASE("cross_entropy holds for confident and for impossible classes") {
  constexpr double tail = 2.0611537e-9;
  const auto against = [](const Numbers& target) {
    return [=](const Value& x) { return cross_entropy(x, vector_in(x.graph(), target)); };
  };
  const auto of_label = [](int label) {
    return [=](const Value& x) { return cross_entropy(x, x.graph().constant(label, DType::i32)); };
  };
  check_function(of_label(0), {20, 0}, {tail}, {-tail, tail});
  Numbers long_row(40, -infinite);
  long_row[3] = 0;
  long_row[21] = 20;
  Numbers slopes(40);
  slopes[3] = tail;
  slopes[21] = -tail;
  check_function(of_label(21), long_row, {tail}, slopes);
  check_function(against({1, 0}), {20, 0}, {tail}, {-tail, tail});
  check_function(against({0.5, 0.5}), {0, -infinite}, {infinite}, {0.5, -0.5});
  check_function(against({0.5, 0.5, 0}), {0, 0, -infinite}, {std::log(2)}, {0, 0, 0});
  check_function(
      [](const Value& x) { return binary_cross_entropy(x, vector_in(x.graph(), {0, 1, 1})); },
      {-infinite, infinite, -infinite}, {0, 0, infinite}, {0, 0, -1});
}

TEST_CASE("clip has no slope where its bounds meet, and refuses crossed ones") {
  check_function([](const Value& x) { return clip(x, 1, 1); }, {0, 1, 2}, {1, 1, 1}, {0, 0, 0});
  check_function([](const Value& x) { return clip(x, 0, 2); }, {-1, 0, 1, 2, 3}, {0, 0, 1, 2, 2},
                 {0, 0.5, 1, 0.5, 0});
  check_function([](const Value& x) { return clip(x.graph().constant(1), x, x); }, {0, 1, 2},
                 {0, 1, 2}, {1, 1, 1});
  Graph g;
  check_ok(check_op([](const Inputs& in) { return clip(in[0], in[1], in[2]); },
                    {random_tensor({40}, 1), random_tensor({40}, 2), random_tensor({40}, 3)}));
  CHECK(gap(numbers_of(clip(vector_in(g, {NAN, 0, 0}), vector_in(g, {0, NAN, 0}),
                            vector_in(g, {1, 1, NAN}))),
            {NAN, NAN, NAN}) == 0);
  check_error([&] { clip(g.constant(0), 1, -1); }, {"lower bound 1"});
}

TEST_CASE("4 million tenths add up to 400,000 in a scatter, a product and a softmax") {
  constexpr Index count = 4'000'000;
  Graph g;
  const Value tenths = g.state("tenths", Tensor::full({count, 2}, 0.1));
  const Value ones = g.state("ones", Tensor::full({count, 2}, 1));
  const Value first = g.state("first", Tensor::zeros({count}, DType::i32));
  const Value row = g.state("row", Tensor::full({count}, 1));
  const Value across = reshape(tenths, {2, count});
  const Value table = g.state("table", Tensor::zeros({count, 2}));
  const Value logits = pad(slice(row, 0, 1, count) * std::log(0.1), 0, 1, 0);
  for (const Value& total :
       {scatter_add(slice(table, 0, 0, 3), first, tenths), scatter_add(table, first, tenths),
        matmul(transpose(tenths), ones), matmul(row, tenths), matmul(across, row),
        matmul(across, transpose(reshape(ones, {2, count}))), exp(logsumexp(logits)) - 0.9}) {
    INFO(total.label());
    const Program program = compile({}, {total});
    check_near({program()[0].at(0), interpret(program)[0].at(0)}, {400'000, 400'000}, 2.5e-6);
  }
}

TEST_CASE("deep products and long scatters are right in every layout") {
  const auto check_against_double = [](const OpFunction& f, const std::vector<Tensor>& tensors) {
    const auto result_in = [&](DType dtype) {
      Graph g(dtype);
      Inputs inputs;
      for (const Tensor& tensor : tensors)
        inputs.push_back(
            g.state(g.unused_name("x"), is_float(tensor.dtype()) ? tensor.cast(dtype) : tensor));
      return compile({}, {f(inputs)}, {}, {.tile = false})()[0];
    };
    CHECK(gap(result_in(DType::f32), result_in(DType::f64)) < 1e-4);
  };
  constexpr Index depth = 8192 + 5;
  for (const auto& [rows, columns] : {std::pair<Index, Index>{1, 1}, {2, 19}, {19, 1}, {7, 70}}) {
    const std::vector<Tensor> tensors{random_tensor({rows, depth}, 1),
                                      random_tensor({columns, depth}, 2)};
    check_against_double([](const Inputs& in) { return matmul(in[0], transpose(in[1])); }, tensors);
    check_against_double([](const Inputs& in) { return squared_distance(in[0], in[1]); }, tensors);
    const std::vector<Tensor> tall{random_tensor({depth, rows}, 1),
                                   random_tensor({columns, rows}, 2)};
    check_against_double(
        [](const Inputs& in) {
          return grad(mean(sqrt(1 + squared_distance(in[0], in[1]))), in[1]) * 99;
        },
        tall);
  }
  check_against_double(
      [](const Inputs& in) { return scatter_add(in[0], in[1], in[2]); },
      {random_tensor({20, 3}, 1), random_labels(700, 17, 2), random_tensor({700, 3}, 3)});
}

TEST_CASE("a matrix that is singular but for rounding is singular") {
  Graph g;
  const auto matrix = [&](const Numbers& numbers) {
    return reshape(vector_in(g, numbers), {3, 3});
  };
  const Value b = vector_in(g, {1, 2, 3});
  const Value singular = matrix({7, 3, 4, 3, 3, 0, 4, 0, 4});
  check_error([&] { numbers_of(solve(singular, b)); }, {"singular"});
  check_error([&] { numbers_of(solve(matrix({1, 2, 3, 4, 5, 6, 7, 8, 9}), b)); }, {"singular"});
  check_error([&] { numbers_of(cholesky(singular)); }, {"not positive definite"});
  CHECK(numbers_of(logdet(singular)) == Numbers{-infinite});
  check_error([&] { numbers_of(solve(matrix({0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}), b)); },
              {"singular"});
  // A kernel matrix with the usual jitter is not.
  const Value points = g.constant(random_tensor({100, 1}, 1));
  CHECK_NOTHROW(numbers_of(
      solve(exp(-squared_distance(points, points)) + 1e-5 * identity_matrix(g, 100, DType::f32),
            points)));
  // Rows and columns in other units are no reason.
  const Value units = vector_in(g, {1e-12, 1, 1e12});
  const Value scaled = expand_dims(units, 1) * matrix({2, 1, 0, 1, 2, 1, 0, 1, 2}) * units;
  check_near(numbers_of(solve(scaled, units * vector_in(g, {4, 8, 8}))), {1e12, 2, 3e-12});
  check_near(numbers_of(logdet(cholesky(scaled))), {std::log(2)});
}

TEST_CASE("the gradient of a distance subtracts before it multiplies") {
  Graph g;
  const Value x = reshape(vector_in(g, {0, 1}), {2, 1});
  check_near(numbers_of(grad(0.5 * sum(1 / (squared_distance(x, x) + 1e-12)), x)), {2, -2});
  const Value p = reshape(vector_in(g, {0.01}), {1, 1});
  const Value w = reshape(vector_in(g, {0, 1e7}), {2, 1});
  const Value nearest = min(squared_distance(p, w));
  check_near(numbers_of(concatenate(grad(nearest, {p, w}))), {0.02, -0.02, 0});
  check_near(numbers_of(jvp(nearest, p, ones_like(p))), {0.02});
  CHECK(numbers_of(grad(sum(squared_distance(p, g.constant(Tensor::zeros({0, 1})))), p)) ==
        Numbers{0});
  check_ok(check_op([](const Inputs& in) { return sin(squared_distance(in[0], in[1])); },
                    {random_tensor({2, 3, 4}, 1), random_tensor({5, 4}, 2)}));
}

TEST_CASE("the logarithm of an empty sum is minus infinity") {
  const Value x = Graph().input("x", {batch, 2});
  const std::vector<Tensor> results =
      compile({x}, {logsumexp(x), logsumexp(x, 0), grad(logsumexp(x), x)})({Tensor::zeros({0, 2})});
  CHECK(results[0].item() == -infinite);
  CHECK(results[1].to_vector<double>() == Numbers{-infinite, -infinite});
}

TEST_CASE("clip_by_norm holds at any size") {
  for (const auto& [dtype, size] :
       {std::pair{DType::f32, 1e19}, {DType::f32, 7e37}, {DType::f64, 1e300}}) {
    Graph g(dtype);
    check_near(numbers_of(concatenate(
                   clip_by_norm({vector_in(g, {3 * size}), vector_in(g, {4 * size, 0})}, 1))),
               {0.6, 0.8, 0});
  }
  Graph g;
  check_near(numbers_of(clip_by_norm({vector_in(g, {3e-25, 4e-25})}, 1e-30)[0]), {6e-31, 8e-31});
  CHECK(numbers_of(clip_by_norm({vector_in(g, {0, 0})}, 1)[0]) == Numbers{0, 0});
  const Value small = vector_in(g, {0.1, 0.3});
  CHECK(numbers_of(clip_by_norm({small}, 1)[0]) == numbers_of(small));
}

}  // namespace
}  // namespace weft::test
