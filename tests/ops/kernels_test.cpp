#include <weft/graph/kernels/instruction_set.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>

#include "support.hpp"

namespace weft::test {
namespace {

struct Function {
  const char* name;
  std::function<Value(const Value&)> op;
  long double (*exact)(long double);
};

/// Both signs of many magnitudes, the numbers where math functions turn, and many of a usual size.
Numbers whole_line() {
  Numbers points{0, -1, NAN, INFINITY, -INFINITY, 88.5, 89, -87, 180, 709.5, 710, -708};
  for (int bit = 0; bit < 51; ++bit)
    points.push_back(std::bit_cast<double>(~std::uint64_t{0} << bit));  // NaNs with payloads.
  for (int step = -1200; step < 1200; ++step)
    points.insert(points.end(), {std::pow(1.07, step), -std::pow(1.07, step)});
  Random random;
  const char* given = std::getenv("WEFT_ACCURACY_POINTS");
  for (int i = given != nullptr ? std::stoi(given) : 2000; i > 0; --i)
    points.push_back(random.uniform(-1, 1) * std::pow(2, random.uniform(-3, 6)));
  return points;
}

/// In units in the last place of the exact result. Results that are flushed to 0 count as right,
/// and so do those within `flush_margin` times that.
void check_on_whole_line(const Function& function, DType dtype, double most_error,
                         double flush_margin = 1) {
  const Value x = vector_in(Graph(dtype), whole_line());
  const Numbers points = numbers_of(x);
  const Numbers results = numbers_of(function.op(x));
  const bool single = dtype == DType::f32;
  std::pair<long double, double> worst;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const long double exact = function.exact(points[i]);
    const double rounded = single ? static_cast<float>(exact) : static_cast<double>(exact);
    const long double miss = std::abs(results[i] - exact);
    if (results[i] == rounded || (std::isnan(results[i]) && std::isnan(exact)) ||
        miss < flush_margin * (single ? 2e-38 : 4e-308))
      continue;
    const long double error =
        std::ldexp(miss, (single ? 23 : 52) - std::ilogb(std::max(std::abs(exact), 1e-320L)));
    worst = std::max(worst, {std::isnan(error) ? INFINITY : error, points[i]});
  }
  CHECK_MESSAGE(worst.first <= most_error,
                fmt::format("{}({}) in {} is off by {:.2f} units", function.name, worst.second,
                            dtype, worst.first));
}

long double exact_sigmoid(long double x) { return 1 / (1 + std::exp(-x)); }

TEST_CASE("math functions hold on the whole line, and keep NaN") {
  const std::vector<Function> functions{
      {"exp", weft::exp, std::exp},
      {"expm1", weft::expm1, std::expm1},
      {"log", weft::log, std::log},
      {"log1p", weft::log1p, std::log1p},
      {"sqrt", weft::sqrt, std::sqrt},
      {"tanh", weft::tanh, std::tanh},
      {"sin", weft::sin, std::sin},
      {"cos", weft::cos, std::cos},
      {"erf", weft::erf, std::erf},
      {"floor", weft::floor, std::floor},
      {"round", weft::round, std::nearbyint},
      {"ceil", weft::ceil, std::ceil},
      {"atan", weft::atan, std::atan},
      {"asin", weft::asin, std::asin},
      {"acos", weft::acos, std::acos},
      {"atan2", [](const Value& x) { return atan2(-3, x); },
       [](long double x) { return std::atan2(-3.0L, x); }},
      {"elu", elu, [](long double x) { return x > 0 ? x : std::expm1(x); }},
      {"sigmoid", sigmoid, exact_sigmoid},
      {"softplus", softplus, [](long double x) { return x > 50 ? x : std::log1p(std::exp(x)); }},
      {"relu", relu, [](long double x) { return x < 0 ? 0 : x; }},
      {"maximum", [](const Value& x) { return maximum(x, 0) + minimum(0, x); },
       [](long double x) { return x; }}};
  for (const std::string& instructions : instruction_sets()) {
    INFO(instructions);
    with_instruction_set(instructions, [&] {
      for (const Function& function : functions) {
        for (const DType dtype : {DType::f32, DType::f64})
          check_on_whole_line(function, dtype, 2.6);
      }
    });
  }
}

TEST_CASE("functions that are products or quotients hold on the whole line") {
  const std::vector<Function> functions{
      {"silu", silu, [](long double x) { return x < -1e4 ? 0 : x * exact_sigmoid(x); }},
      {"gelu", gelu,
       [](long double x) { return x < -1e4 ? 0 : x * std::erfc(-x / std::sqrt(2.0L)) / 2; }},
      {"erfc", weft::erfc, std::erfc},
      {"tan", weft::tan, std::tan},
      {"lgamma", [](const Value& x) { return lgamma(abs(x)); },
       [](long double x) { return std::lgamma(std::abs(x)); }}};
  for (const Function& function : functions) {
    for (const DType dtype : {DType::f32, DType::f64})
      check_on_whole_line(function, dtype, 10, 1000);
  }
}

TEST_CASE("the functions for users' ops hold on the whole line too") {
  static const auto no_slope = [](const Value&, const Value&) { return Value(); };
  const std::vector<Function> functions{
      {"exp",
       [](const Value& x) {
         return elementwise_op("f", [](auto a) { return scalar::exp(a); }, no_slope)(x);
       },
       std::exp},
      {"expm1",
       [](const Value& x) {
         return elementwise_op("f", [](auto a) { return scalar::expm1(a); }, no_slope)(x);
       },
       std::expm1},
      {"tanh",
       [](const Value& x) {
         return elementwise_op("f", [](auto a) { return scalar::tanh(a); }, no_slope)(x);
       },
       std::tanh},
      {"sigmoid",
       [](const Value& x) {
         return elementwise_op("f", [](auto a) { return scalar::sigmoid(a); }, no_slope)(x);
       },
       exact_sigmoid}};
  for (const std::string& instructions : instruction_sets()) {
    with_instruction_set(instructions, [&] {
      for (const Function& function : functions) {
        for (const DType dtype : {DType::f32, DType::f64}) check_on_whole_line(function, dtype, 4);
      }
    });
  }
}

TEST_CASE("extremes find a NaN wherever it is") {
  for (const std::size_t position : {0, 5, 16, 36}) {
    Numbers numbers(37, 1);
    numbers[position] = NAN;
    const Value x = vector_in(Graph(), numbers);
    CHECK(std::isnan(numbers_of(max(x))[0]));
    CHECK(std::isnan(numbers_of(min(x))[0]));
    CHECK(numbers_of(argmin(x))[0] == static_cast<double>(position));
  }
}

TEST_CASE("random ops depend on the seed and the step, and on nothing else") {
  const auto draws = [](std::uint64_t seed, int threads) {
    Graph g(DType::f32, seed);
    const Value noise = random_normal(g, {400, 500});
    const Value unused = g.state("unused", Tensor::zeros({}));
    const Program program =
        compile({}, {noise, mean(noise), variance(noise)}, {{unused, unused + 1}});
    std::vector<Tensor> first;
    with_threads(threads, [&] { first = program(); });
    CHECK(std::abs(first[1].item()) < 0.01);
    CHECK(std::abs(first[2].item() - 1) < 0.01);
    CHECK(!identical(first[0], program()[0]));
    return first[0];
  };
  CHECK(identical(draws(1, 1), draws(1, 3)));
  CHECK(!identical(draws(1, 1), draws(2, 1)));
}

}  // namespace
}  // namespace weft::test
