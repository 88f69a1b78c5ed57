// Values and gradients that other libraries have got wrong.

#include <cmath>

#include "support.hpp"

namespace weft::test {
namespace {

constexpr double inf = INFINITY;

Numbers slopes(const Numbers& at, const std::function<Value(const Value&)>& f) {
  const Value x = vector_in(Graph(), at);
  return numbers_of(grad(sum(f(x)), x));
}

TEST_CASE("the side of a where that is not taken adds nothing to the gradient") {
  CHECK(slopes({0, 4}, [](const Value& x) { return where(x > 1, sqrt(x), x / 2); }) ==
        Numbers{0.5, 0.25});
  CHECK(slopes({0, 4}, [](const Value& x) {
          return where(x > 1, 2 * reshape(expand_dims(sqrt(x), 0), {2}), 0);
        }) == Numbers{0, 0.5});
  CHECK(slopes({0, 1}, [](const Value& x) {
          return where(expand_dims(x, 0) * x.graph().constant(Tensor::full({3, 1}, 1)), log(x), 0);
        }) == Numbers{0, 3});
  CHECK(slopes({0, 4}, [](const Value& x) { return grad(sum(where(x > 1, sqrt(x), x)), x); }) ==
        Numbers{0, -1.0 / 32});
}

TEST_CASE("zero times infinity is not silently called zero") {
  CHECK(std::isnan(slopes({0}, [](const Value& x) { return square(sqrt(x)); })[0]));
}

TEST_CASE("logsumexp holds at extremes") {
  const auto f = [](const Value& x) { return logsumexp(x); };
  CHECK(slopes({-1e8, -1e8}, f) == Numbers{0.5, 0.5});
  CHECK(numbers_of(f(vector_in(Graph(), {-inf, -inf}))) == Numbers{-inf});
  CHECK(slopes({-inf, -inf}, f) == Numbers{0, 0});
  CHECK(numbers_of(f(vector_in(Graph(), {1, inf}))) == Numbers{inf});
  CHECK(std::isnan(numbers_of(f(vector_in(Graph(), {1, NAN, 2})))[0]));
}

TEST_CASE("cross_entropy of a confident mistake is finite") {
  const auto f = [](const Value& x) { return cross_entropy(x, x.graph().constant(0, DType::i32)); };
  CHECK(numbers_of(f(vector_in(Graph(), {0, 200}))) == Numbers{200});
  CHECK(slopes({0, 200}, f) == Numbers{-1, 1});
}

TEST_CASE("pow and softplus have the right slopes at 0") {
  for (const auto& [p, slope] : {std::pair{0.0, 0.0}, {1, 1}, {2, 0}}) {
    const double exponent = p;
    CHECK(slopes({0}, [&](const Value& x) { return pow(x, exponent); }) == Numbers{slope});
    CHECK(slopes({0}, [&](const Value& x) { return pow(x, vector_in(x.graph(), {exponent})); }) ==
          Numbers{slope});
  }
  CHECK(slopes({0}, softplus) == Numbers{0.5});
}

TEST_CASE("a squared distance of 0 has gradient 0 and Hessian 2I") {
  Graph g;
  const Value x = vector_in(g, {3, 4});
  const Value distance = sum(squared_distance(x, g.constant(Tensor::from({3.F, 4.F}, {1, 2}))));
  CHECK(numbers_of(grad(distance, x)) == Numbers{0, 0});
  CHECK(numbers_of(hessian(distance, x)) == Numbers{2, 0, 0, 2});
}

TEST_CASE("prod has its derivatives at a zero") {
  const Value x = vector_in(Graph(), {0, 2, 3});
  CHECK(numbers_of(grad(prod(x), x)) == Numbers{6, 0, 0});
  CHECK(numbers_of(hessian(prod(x), x)) == Numbers{0, 3, 2, 3, 0, 0, 2, 0, 0});
}

TEST_CASE("the gradients of a repeated index add up") {
  CHECK(slopes({1, 2}, [](const Value& x) {
          return gather(x, x.graph().constant(Tensor::from({1, 1, 0}, {3})));
        }) == Numbers{1, 2});
}

TEST_CASE("ties share the gradient equally, however they are spelled") {
  CHECK(slopes({2, 2, 1}, [](const Value& x) { return max(x); }) == Numbers{0.5, 0.5, 0});
  CHECK(slopes({2, 2}, [](const Value& x) {
          return maximum(slice(x, 0, 0, 1), slice(x, 0, 1, 2));
        }) == Numbers{0.5, 0.5});
  CHECK(numbers_of(argmax(vector_in(Graph(), {1, 2, 2}))) == Numbers{1});
}

TEST_CASE("a loss between [n, 1] and [n] is a shape error") {
  Graph g;
  const Value prediction = g.input("prediction", {batch, 1});
  const Value target = g.input("target", {batch});
  check_error([&] { squared_error(prediction, target); },
              {"prediction [batch, 1]", "target [batch]", "reshape"});
  check_error([&] { binary_cross_entropy(prediction, target); }, {"differ in shape"});
  check_error([&] { prediction - target; }, {"prediction [batch, 1]", "pair every row"});
  check_error([&] { where(target, prediction, 0); }, {"target [batch]", "pair every row"});
  CHECK((prediction - expand_dims(target, 0)).shape() == Shape{batch, batch});
}

TEST_CASE("all pairs of rows, when asked for, have first and second derivatives") {
  Graph g(DType::f64);
  const Value a = g.input("a", {batch});
  const Value pairs = sin(expand_dims(a, 1) - 2 * expand_dims(a, 0));
  for (const Value& result :
       {matmul(pairs, a), matmul(a, pairs), matmul(a, a), pairs * a, sum(pairs, 0), mean(pairs, 1),
        max(pairs, 0), prod(pairs, 1), variance(pairs, 0), logsumexp(pairs, 1), softmax(pairs, 0),
        where(a > 0, pairs, 1), sum(pairs, 1, true) * pairs, squared_distance(pairs, pairs)}) {
    INFO(result.label());
    check_ok(check_gradient(sum(cos(result)), {a}, {{a, Tensor::from({0.3, -0.8, 1.1}, {3})}},
                            {.order = 2}));
  }
}

TEST_CASE("distances and variances far from the origin keep their precision") {
  Graph g;
  for (const Index rows : {1, 50}) {
    const Value x = g.state(g.unused_name("x"), Tensor::full({rows, 1}, 10000));
    CHECK(numbers_of(squared_distance(x, g.constant(Tensor::full({3, 1}, 10001)))) ==
          Numbers(3 * rows, 1));
  }
  CHECK(numbers_of(variance(vector_in(g, {10000, 10001}))) == Numbers{0.25});
}

TEST_CASE("the mean of 4 million tenths is a tenth along any axis") {
  constexpr Index count = 4'000'000;
  for (const auto& [shape, axis] : {std::pair{Shape{count}, 0}, {{count, 2}, 0}, {{2, count}, 1}}) {
    Graph g;
    const Program program = compile({}, {mean(g.state("x", Tensor::full(shape, 0.1)), axis)});
    CHECK(program()[0].at(0) == doctest::Approx(0.1).epsilon(1e-7));
    CHECK(interpret(program, {})[0].at(0) == doctest::Approx(0.1).epsilon(1e-7));
  }
}

TEST_CASE("a column that is constant up to rounding scales to 0") {
  Notices notices;
  const Table table{
      {Column::of_numbers("x", {0.3, 0.1 + 0.2, 0.3}), Column::of_numbers("y", {0.5, 1.5, 2.5})}};
  const Dataset data = encode(infer_schema(table, {}, notices), table, Targets::required, notices);
  CHECK(data.x.to_vector<double>() == Numbers{0, 0, 0});
}

TEST_CASE("nodes that differ slightly are never merged") {
  const Value x = vector_in(Graph(DType::f64), {1});
  CHECK(numbers_of(x * (1 + 0x1p-50) - x * (1 + 0x1p-51)) == Numbers{0x1p-51});
}

TEST_CASE("long chains and heavy sharing need neither recursion nor exponential time") {
  const Value x = vector_in(Graph(DType::f64), {1});
  Value doubled = x;
  for (int i = 0; i < 60; ++i) doubled = doubled + doubled;
  CHECK(numbers_of(grad(sum(doubled), x)) == Numbers{0x1p60});
  Value chain = x;
  for (int i = 0; i < 1'000'000; ++i) chain = chain + x;
  CHECK(numbers_of(chain) == Numbers{1'000'001});
}

TEST_CASE("subnormals are flushed during a run, on every thread, and the caller's mode returns") {
  Graph g;
  const Value tiny = g.state("tiny", Tensor::full({2000, 1000}, 1e-30));
  with_threads(3, [&] { CHECK(compile({}, {max(tiny * 1e-10 * 1e30)})()[0].item() == 0); });
  const volatile float small = 1e-30F;
  CHECK(small * 1e-10F > 0);
}

TEST_CASE("functions take a subnormal input for 0") {
  for (const auto& [dtype, tiny] : {std::pair{DType::f32, 1e-40}, std::pair{DType::f64, 1e-310}}) {
    const Value x = vector_in(Graph(dtype), {tiny, -tiny});
    CHECK(numbers_of(pow(x, 0.01)) == Numbers{0, 0});
    CHECK(numbers_of(pow(-2, x)) == Numbers{1, 1});
    CHECK(numbers_of(sign(x)) == Numbers{0, 0});
    CHECK(numbers_of(sqrt(x)) == Numbers{0, 0});
    CHECK(numbers_of(floor(x)) == Numbers{0, 0});
    CHECK(numbers_of(log(x)) == Numbers{-inf, -inf});
  }
}

TEST_CASE("functions that pass through 0 keep its sign") {
  const Value zero = vector_in(Graph(), {-0.0});
  for (const Value& y : {expm1(zero), log1p(zero), sqrt(zero), sin(zero), tanh(zero), erf(zero)})
    CHECK(std::signbit(numbers_of(y)[0]));
}

}  // namespace
}  // namespace weft::test
