// Special functions and distributions at their edges. The values are from mpmath, at 60 digits.

#include <cmath>
#include <numbers>

#include "support.hpp"

namespace weft::test {
namespace {

using OfThree = Value (*)(const Operand&, const Operand&, const Operand&);

Value poisson(const Operand& k, const Operand& mean, const Operand& /*unused*/) {
  return poisson_logpmf(k, mean);
}
Value student(const Operand& x, const Operand& degrees, const Operand& /*unused*/) {
  return student_t_logpdf(x, degrees);
}

struct Density {
  OfThree function;
  std::array<double, 3> arguments;
  double expected;
};

void check_densities(const std::vector<Density>& densities) {
  for (const DType dtype : {DType::f32, DType::f64}) {
    for (const auto& [function, at, expected] : densities) {
      Graph g(dtype);
      const double found =
          numbers_of(function(g.constant(at[0]), g.constant(at[1]), g.constant(at[2])))[0];
      const double unit = std::isfinite(expected) && expected != 0 ? std::abs(expected) : 1;
      CHECK_MESSAGE(
          gap({found / unit}, Numbers{expected / unit}) < (dtype == DType::f32 ? 2e-6 : 1e-14),
          fmt::format("at {}, {}, {} in {}: {}, not {}", at[0], at[1], at[2], dtype, found,
                      expected));
    }
  }
}

TEST_CASE("log densities keep their digits where the textbook's terms cancel") {
  check_densities({
      {negative_binomial_logpmf, {3, 1e7, 2}, -1.7123180275482108},
      {negative_binomial_logpmf, {3, 1e16, 2}, -1.7123179275482192},
      {negative_binomial_logpmf, {1000, 1e5, 2}, -5216.022536732188},
      {negative_binomial_logpmf, {5, 0x1p-30, 1e6}, -22.403853359525215},
      {poisson, {1e6, 1e6, 0}, -7.826693895520143},
      {poisson, {0, 0x1p-40, 0}, -9.094947017729282e-13},
      {poisson, {100, 0x1p-125, 0}, -9028.07913255488},
      {binomial_logpmf, {5e6, 1e7, 0.5}, -8.284839203123887},
      {binomial_logpmf, {0, 5, 0x1p-40}, -4.547473508866709e-12},
      {binomial_logit_logpmf, {1, 3, 200}, -398.9013877113319},
      {binomial_logit_logpmf, {2, 3, -60}, -118.90138771133189},
      {gamma_logpdf, {1e7, 1e7, 1}, -8.977986367017166},
      {gamma_logpdf, {0x1p-100, 1, 2}, -0.6931471805599453},
      {gamma_logpdf, {0x1p-100, 0.5, 0x1p40}, 20.22205047387366},
      {gamma_logpdf, {1, 0x1p-40, 1}, -28.725887222397287},
      {beta_logpdf, {0.5, 1e7, 1e7}, 8.179830050614406},
      {beta_logpdf, {0x1p-100, 0.5, 3}, 34.592820506859695},
      {student, {1, 1e16, 0}, -1.418938533204673},
      {student, {0x1p100, 3, 0}, -276.0625364962654},
  });
}

TEST_CASE("log densities are right at the edges of their support and of their parameters") {
  check_densities({{poisson, {0, 0}, 0},
                   {poisson, {1, 0}, -INFINITY},
                   {poisson, {-1, 1}, -INFINITY},
                   {poisson, {1.5, 1}, -INFINITY},
                   {poisson, {1, -1}, NAN},
                   {poisson, {NAN, 1}, NAN},
                   {poisson, {1, INFINITY}, -INFINITY},
                   {binomial_logpmf, {0, 0, 0.5}, 0},
                   {binomial_logpmf, {3, 3, 1}, 0},
                   {binomial_logpmf, {2, 3, 1}, -INFINITY},
                   {binomial_logpmf, {4, 3, 0.5}, -INFINITY},
                   {binomial_logpmf, {1, 3, 2}, NAN},
                   {negative_binomial_logpmf, {0, 2, 0}, 0},
                   {negative_binomial_logpmf, {0, INFINITY, 2}, -2},
                   {gamma_logpdf, {0, 1, 1}, 0},
                   {gamma_logpdf, {0, 2, 1}, -INFINITY},
                   {gamma_logpdf, {0, 0.5, 1}, INFINITY},
                   {gamma_logpdf, {-1, 2, 1}, -INFINITY},
                   {gamma_logpdf, {INFINITY, 2, 1}, -INFINITY},
                   {gamma_logpdf, {1, 0, 1}, NAN},
                   {beta_logpdf, {0, 1, 2}, std::numbers::ln2},
                   {beta_logpdf, {1, 2, 2}, -INFINITY},
                   {beta_logpdf, {2, 2, 2}, -INFINITY},
                   {normal_logpdf, {INFINITY, 0, 1}, -INFINITY},
                   {normal_logpdf, {0, 0, -1}, NAN},
                   {student, {0, INFINITY}, -0.91893853320467274}});
  Graph g;
  const Value means = vector_in(g, {0, 1e-30, 2, 2});
  const Value counts = g.constant(Tensor::from({0, 0, 6, -1}, {4}));
  CHECK(numbers_of(grad(sum(poisson_logpmf(counts, means)), means)) == Numbers{-1, -1, 2, 0});
  const Value logits = vector_in(g, {-300, -60, 0, 60, 300});
  CHECK(gap(numbers_of(grad(sum(binomial_logit_logpmf(1, 3, logits)), logits)),
            {1, 1, -0.5, -2, -2}) < 1e-6);
  check_error([&] { gamma_logpdf(means, logits); }, {"gamma_logpdf", "cannot broadcast"});
}

TEST_CASE("the derivatives of a count's density hold far out along a logarithm") {
  for (const DType dtype : {DType::f32, DType::f64}) {
    Graph g(dtype);
    const auto slopes = [&](const std::function<Value(const Value&)>& density, double at) {
      const Value s = g.constant(at);
      const Value y = density(exp(s));
      return stack({y, grad(y, s), grad(grad(y, s), s)});
    };
    // ln p goes to Poisson's plus ((k - m)^2 - k) / 2 r.
    for (const double log_size : {20, 35}) {
      const Numbers found = numbers_of(
          slopes([](const Value& r) { return negative_binomial_logpmf(3, r, 2); }, log_size));
      CHECK(gap({found[1] * std::exp(log_size), found[2] * std::exp(log_size)}, {1, -1}) < 2e-5);
    }
    CHECK(gap(numbers_of(slopes([](const Value& m) { return poisson_logpmf(3, m); }, -800)),
              {-2400 - std::log(6), 3, 0}) < 1e-7);
    CHECK(gap(numbers_of(
                  slopes([](const Value& m) { return negative_binomial_logpmf(1, 5, m); }, -800)),
              {-800, 1, 0}) < 1e-7);
    CHECK(numbers_of(slopes([](const Value& m) { return poisson_logpmf(3, m); }, 800))[1] ==
          -INFINITY);
  }
}

TEST_CASE("special functions are right at poles, infinities and ties") {
  for (const DType dtype : {DType::f32, DType::f64}) {
    Graph g(dtype);
    const auto agree = [](const Value& found, const Numbers& expected) {
      return gap(numbers_of(found), expected) < 3e-7;
    };
    const Value x = vector_in(g, {0, -1, 1e-30, 1e30, -2.5, INFINITY});
    CHECK(
        agree(lgamma(x), {INFINITY, INFINITY, 69.0775528, 6.80775528e31, -0.0562437165, INFINITY}));
    CHECK(agree(digamma(x), {-INFINITY, NAN, -1e30, 69.0775528, 1.10315664, INFINITY}));
    CHECK(agree(polygamma(1, vector_in(g, {0, -1, -2.5, 1})),
                {INFINITY, INFINITY, 9.53924664, 1.64493407}));
    CHECK(agree(polygamma(4, vector_in(g, {-2.25, 1})), {24481.4799, -24.8862661}));

    const Value a = vector_in(g, {-INFINITY, INFINITY, -INFINITY, -1e8, NAN});
    const Value b = vector_in(g, {-INFINITY, INFINITY, 2, -1e8, 1});
    CHECK(agree(logaddexp(a, b), {-INFINITY, INFINITY, 2, -1e8, NAN}));
    CHECK(agree(grad(sum(logaddexp(a, b)), b), {0, 0.5, 1, 0.5, NAN}));

    using std::numbers::pi;
    const Value up = vector_in(g, {0, 0, -0.0, INFINITY, 1e30, 1});
    const Value across = vector_in(g, {0, -0.0, -1, -INFINITY, 1e30, NAN});
    CHECK(agree(atan2(up, across), {0, pi, -pi, 0.75 * pi, pi / 4, NAN}));
    CHECK(agree(grad(sum(atan2(up, across)), up) * 1e30, {0, 0, -1e30, 0, 0.5, NAN}));

    CHECK(numbers_of(round(vector_in(g, {0.5, 1.5, 2.5, -3.5}))) == Numbers{0, 2, 2, -4});
    CHECK(agree(mod(vector_in(g, {-7, 7, 0x1p100, 1, -1, INFINITY, 1}),
                    vector_in(g, {3, -3, 3, 0, INFINITY, 2, 0.1})),
                {2, -2, 1, NAN, INFINITY, NAN, 0.1}));
    CHECK(numbers_of(mod(arange(g, -2, 3), 3)) == Numbers{1, 2, 0, 1, 2});
    check_error([&] { numbers_of(mod(7, arange(g, 2))); }, {"mod", "by a 0"});
  }
}

TEST_CASE("categories are drawn by their probabilities, and never one that has none") {
  Graph g;
  const Value logits = broadcast_to(log(vector_in(g, {0, 0.1, 0, 0.6, 0.3, 0})) + 500, {40'000, 6});
  const Program program = compile({}, {mean(one_hot(random_categorical(logits), 6), 0)});
  const Numbers shares = program()[0].to_vector<double>();
  CHECK(gap(shares, {0, 0.1, 0, 0.6, 0.3, 0}) < 0.01);
  CHECK(shares[0] + shares[2] + shares[5] == 0);
  CHECK(program()[0].to_vector<double>() != shares);
  for (const Numbers& row : {Numbers{NAN, 0}, Numbers{-INFINITY, -INFINITY}})
    check_error([&] { numbers_of(random_categorical(vector_in(g, row))); }, {"only -infinity"});
}

}  // namespace
}  // namespace weft::test
