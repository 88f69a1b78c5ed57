// Scores and verdicts that once flattered.

#include <cmath>

#include "support.hpp"

namespace weft::test {
namespace {

Column counting(const std::string& name, Index rows, double first, double step = 1) {
  Numbers numbers(rows);
  for (Index row = 0; row < rows; ++row) numbers[row] = first + step * static_cast<double>(row);
  return Column::of_numbers(name, numbers);
}

Column noise(const std::string& name, Index rows, std::uint64_t seed) {
  return Column::of_numbers(name, random_tensor({rows}, seed).to_vector<double>());
}

Column mapped(const std::string& name, const Column& from,
              const std::function<double(double)>& function) {
  Numbers numbers(from.size());
  std::ranges::transform(from.numbers(), numbers.begin(), function);
  return Column::of_numbers(name, numbers);
}

Standing standing_of(const Table& table, const Candidate& candidate, const DataOptions& data = {},
                     Index folds = 5) {
  return compare(table, data, {.folds = folds, .candidates = {candidate}}).standings[0];
}

Scores train(const std::string& kind, const Settings& settings, const Table& table) {
  return Model::make(kind, settings)->fit(table).train;
}

TEST_CASE("a column that counts the rows is left out, in every fold") {
  const Column counter = counting("X", 100, 1);
  const Column y = mapped("y", counter, [](double x) { return x > 50; });
  const Table sorted{{counter, noise("a", 100, 1), y}};
  check_contains(train("linear", {}, sorted).notices.at(0),
                 {"\"X\"", "counts the rows", "DataOptions::use"});
  CHECK(standing_of(sorted, {"linear"}).mean < 0.65);
  CHECK(standing_of(sorted, {"linear"}, {.use = {"x"}}).mean > 0.95);
  std::vector<Index> most(97);
  for (Index i = 0; i < 97; ++i) most[i] = i + i / 40;
  CHECK(standing_of(sorted.select(most), {"linear"}).mean < 0.65);
  CHECK(standing_of({{counter, y}}, {"linear"}).mean > 0.95);
  CHECK(standing_of({{counting("year", 100, 1900), noise("a", 100, 1), y}}, {"linear"}).mean >
        0.95);
}

TEST_CASE("equal rows share a fold") {
  const Table once{{noise("a", 60, 1), noise("b", 60, 2),
                    mapped("y", noise("", 60, 3), [](double x) { return x > 0; })}};
  std::vector<Index> rows(240);
  for (Index row = 0; row < 240; ++row) rows[row] = row % 60;
  Table repeated = once.select(rows);
  repeated.columns.insert(repeated.columns.begin(), counting("n", 240, 0));
  const Candidate memory{"svm", {{"cost", "1000"}, {"gamma", "20"}}};
  CHECK(standing_of(repeated, memory).mean ==
        doctest::Approx(standing_of(once, memory).mean).epsilon(0.1));
  CHECK(standing_of(repeated, memory).mean < 0.7);

  // One row that is most of the table must stay in every fold.
  std::ranges::fill(std::span(rows).subspan(60), 0);
  CHECK(compare(once.select(rows), {}, {.candidates = {{"linear"}}}).baseline > 0.8);

  std::string gate = "a,b,y\n";
  for (int i = 0; i < 10; ++i) gate += "0,0,0\n0,1,1\n1,0,1\n1,1,0\n";
  CHECK(standing_of(table_from(gate), {"svm"}).mean == 1);
}

TEST_CASE("the folds' predictions are scored together") {
  const Column x = counting("x", 10, 0);
  const Column y = mapped("y", x, [](double value) { return value == 5 ? 15.5 : value + 0.5; });
  double squares = 0;
  for (Index row = 0; row < 10; ++row) {
    std::vector<Index> others;
    for (Index i = 0; i < 9; ++i) others.push_back(i + (i >= row ? 1 : 0));
    Linear model;
    model.fit(Table{{x, y}}.select(others));
    squares += std::pow(model.evaluate(Table{{x, y}}.select({&row, 1}))["rmse"], 2);
  }
  CHECK(standing_of({{x, y}}, {"linear"}, {}, 10).mean == doctest::Approx(std::sqrt(squares / 10)));

  const Column rare = mapped("y", counting("", 50, 0), [](double row) { return row < 2; });
  CHECK(standing_of({{noise("x", 50, 1), rare}}, {"linear"}).balanced_accuracy == 0.5);
}

TEST_CASE("linear models reach their optimum on awkward columns") {
  const auto cubic_over = [](Index rows, double first) {
    const Column year = counting("year", rows, first);
    const double middle = first + static_cast<double>(rows) / 2;
    return Table{{year, mapped("square", year, [](double x) { return x * x; }),
                  mapped("cube", year, [](double x) { return x * x * x; }),
                  mapped("y", year, [&](double x) {
                    return 0.01 * std::pow(x - middle, 3) - (x - middle) + 0.1;
                  })}};
  };
  for (const Index rows : {25, 30, 31, 50}) {
    for (const double first : {1900, 1990})
      CHECK(train("linear", {{"l2", "0"}}, cubic_over(rows, first))["r2"] > 0.995);
  }
  const Table cubic = cubic_over(31, 1990);
  const Column tiny = mapped("x", noise("", 40, 1), [](double x) { return 1e-6 * x; });
  CHECK(train("linear", {{"l2", "0"}, {"scale", "none"}},
              {{tiny, mapped("y", tiny, [](double x) { return 2e6 * x + 3; })}})["r2"] > 0.99999);
  const Column far = mapped("x", counting("", 21, 0), [](double x) { return x == 20 ? 1e10 : x; });
  CHECK(train("linear", {{"l2", "0"}},
              {{far, mapped("y", far, [](double x) { return x > 9; })}})["accuracy"] == 1);

  const Column third = mapped("y", far, [](double x) { return x > 19 ? 2 : std::floor(x / 7); });
  const Column nearer = mapped("x", far, [](double x) { return std::min(x, 1e8); });
  CHECK(train("linear", {{"l2", "0"}}, {{nearer, noise("z", 21, 1), third}})["accuracy"] == 1);
  const FitReport farther =
      Model::make("linear", {{"l2", "0"}})->fit({{far, noise("z", 21, 1), third}});
  CHECK((farther.train["accuracy"] == 1 || farther.summary.stop == Stop::stalled));

  Linear by_adam({.descent = {.optimizer = Optimizer::adam}});
  const FitReport report = by_adam.fit(cubic);
  CHECK(report.train["r2"] < 0.95);
  CHECK(report.summary.stop != Stop::settled);
}

TEST_CASE("columns that are collinear but for rounding get no huge weights") {
  for (std::uint64_t seed = 0; seed < 30; seed += 3) {
    const Column a = noise("a", 10, seed);
    const Column b = noise("b", 10, seed + 1);
    Numbers sums(10);
    std::ranges::transform(a.numbers(), b.numbers(), sums.begin(), std::plus());
    Linear model({.descent = {.optimizer = Optimizer::lbfgs, .l2 = 0}});
    model.fit({{a, b, Column::of_numbers("sum", sums), noise("y", 10, seed + 2)}});
    CHECK(std::abs(model.coefficients()[0].slopes[0]) < 1000);
  }
}

TEST_CASE("an SVM whose kernel is all rounding says so") {
  check_error(
      [] {
        train("svm", {{"kernel", "poly"}, {"degree", "2"}, {"gamma", "0.5"}, {"scale", "none"}},
              table_from("a,b,y\n1,88888,0\n2,88888,1\n"));
      },
      {"rounding", "scale the inputs"});
}

TEST_CASE("textbook backpropagation leaves the plateau of XOR") {
  for (const std::uint64_t seed : {0, 5}) {
    MlpOptions options = MlpOptions::textbook({4}, 0.3);
    options.seed = seed;
    CHECK(Mlp(options).fit(table_from("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")).train["accuracy"] ==
          1);
  }
}

TEST_CASE("a perceptron's rules break ties as it does, on rows like its own") {
  Perceptron model({}, {.scale = Scaling::none});
  model.fit(table_from("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,1\n"));
  const ShortRules rules = shorten(extract_rules(model), rows_like_training(model.schema(), 500));
  CHECK(rules.agreement == 1);
  CHECK(rules.rules.at(0).needed == 1);
  CHECK(rules.rules.at(0).conditions.size() == 2);
}

TEST_CASE("a rule cuts a skewed column where the model does") {
  const Column skewed = mapped("s", noise("", 300, 1), [](double x) { return std::exp(3 * x); });
  Linear model({.descent = {.optimizer = Optimizer::lbfgs, .l2 = 0}});
  model.fit({{skewed, mapped("y", skewed, [](double x) { return x > 0.5; })}});
  Notices notices;
  CHECK(
      shorten(extract_rules(model), encode(model.schema(), {{skewed}}, Targets::unused, notices).x)
          .agreement == 1);
}

TEST_CASE("a Gaussian mixture does not collapse on a flag or on a count's zeros") {
  Table table = blobs(400, 2, 1);
  const auto bic = [&](const std::function<double(double)>& stepped, std::uint64_t seed) {
    table.columns[2] = mapped("steps", noise("", 400, 2), stepped);
    Gmm model({.clusters = 2, .restarts = 8, .seed = seed});
    model.fit(table);
    CHECK(std::abs(model.means().at(0)) > 2.5);
    return model.facts()["bic"];
  };
  const auto flag = [](double x) { return x > 0.5; };
  CHECK(bic(flag, 1) == doctest::Approx(bic(flag, 2)).epsilon(1e-3));
  bic([](double x) { return std::max(std::floor(30 * x), 0.0); }, 1);
  bic([](double x) { return x > 0.2 ? NAN : x; }, 1);
}

TEST_CASE("resuming is refused where a constant column has begun to vary") {
  Linear model;
  model.fit(table_from("a,k,c,y\n1,0.1,u,2.5\n3,0.1,u,4.5\n4,0.1,u,1.5\n"));
  check_error([&] { model.resume(table_from("a,k,c,y\n1,0.1,u,2.5\n3,0.2,u,4.5\n")); },
              {"\"k\"", "was constant"});
  check_error([&] { model.resume(table_from("a,k,c,y\n1,0.1,u,2.5\n3,0.1,v,4.5\n")); },
              {"\"c\"", "was constant"});
  CHECK(model.resume(table_from("a,k,c,y\n1,0.1,u,2.5\n5,,u,4.5\n")).train.rows == 2);
  model.fit(table_from("a,z,y\n1,,2.5\n3,,4.5\n"));
  check_error([&] { model.resume(table_from("a,z,y\n1,7,2.5\n3,,4.5\n")); },
              {"\"z\"", "was empty"});
}

}  // namespace
}  // namespace weft::test
