#include <algorithm>
#include <cmath>
#include <numeric>

#include "support.hpp"

namespace weft::test {
namespace {

Table random_problem(std::uint64_t seed, bool classes) {
  Random random(seed);
  const Index rows = 5 + random.below(120);
  Table table = to_table(random_tensor({rows, 1 + random.below(4)}, seed));
  Numbers target;
  for (const double x : table.columns[0].numbers()) {
    target.push_back(classes ? std::floor(1.5 * std::sin(5 * x) + random.uniform())
                             : std::abs(x) + 0.2 * random.normal());
  }
  target[0] = classes ? 7 : target[0];
  table.columns.push_back(Column::of_numbers("y", target));
  return table;
}

void check_never_falls(const Numbers& history) {
  for (std::size_t i = 1; i < history.size(); ++i)
    CHECK(history[i] >= history[i - 1] - 1e-5 * (1 + std::abs(history[i])));
}

TEST_CASE("no EM cycle lowers the penalised log-likelihood") {
  const std::vector<std::vector<Index>> shapes{{1}, {3}, {2, 2}, {2, 3, 2}};
  int improved = 0;
  for (std::uint64_t seed = 0; seed < 96; ++seed) {
    INFO(seed);
    const bool classes = seed % 2 == 0;
    Moe moe({.experts = shapes[seed / 2 % 4],
             .fit = seed / 8 % 2 == 0 ? MoeFit::em : MoeFit::em_step,
             .restarts = 1,
             .epochs = 15,
             .l2 = seed % 3 == 0 ? 0 : 0.1,
             .seed = seed},
            {.task = classes ? Task::classify : Task::regress});
    const Numbers history = moe.fit(random_problem(seed, classes)).summary.history;
    check_never_falls(history);
    improved += history.back() > history.front() + 1e-3 ? 1 : 0;
    Gmm gmm({.clusters = 4,
             .covariance = classes ? Covariance::full : Covariance::diagonal,
             .restarts = 1,
             .epochs = 15,
             .seed = seed});
    check_never_falls(gmm.fit(random_problem(seed, classes)).summary.history);
  }
  CHECK(improved > 72);  // A lone expert may be done after one cycle.
}

Numbers softmax_of(Numbers logits) {
  for (double& logit : logits) logit = std::exp(logit);
  const double total = std::accumulate(logits.begin(), logits.end(), 0.0);
  for (double& logit : logits) logit /= total;
  return logits;
}

TEST_CASE("the E-step and the textbook M-step match scalar loops") {
  constexpr Index rows = 20;
  constexpr Index experts = 2;
  constexpr Index classes = 3;
  constexpr double gamma = 0.5;
  const Table table = to_table(random_tensor({rows, 1}, 1), random_labels(rows, classes, 2));
  Moe moe({.experts = {experts},
           .fit = MoeFit::em_step,
           .restarts = 1,
           .epochs = 1,
           .rate = gamma,
           .l2 = 0},
          {.scale = Scaling::none});
  moe.fit(table);
  const Numbers v = moe.trained()["gate0"].to_vector<double>();
  const Numbers w = moe.trained()["experts"].to_vector<double>();
  const Table details = moe.predict(table, true);

  Numbers next_v = v;
  Numbers change_w(w.size());
  Numbers owned(experts);
  for (Index row = 0; row < rows; ++row) {
    const Numbers x{table["x1"].numbers()[row], 1};
    const auto t = static_cast<Index>(table["label"].numbers()[row]);
    const Numbers a = softmax_of({v[0] * x[0] + v[2], v[1] * x[0] + v[3]});
    std::vector<Numbers> y(experts, Numbers(classes));
    for (Index k = 0; k < experts * classes; ++k)
      y[k / classes][k % classes] = w[k] * x[0] + w[experts * classes + k];
    std::ranges::transform(y, y.begin(), softmax_of);
    for (Index i = 0; i < experts; ++i) {
      const double h = a[i] * y[i][t] / (a[0] * y[0][t] + a[1] * y[1][t]);
      CHECK(std::abs(details[fmt::format("posterior_{}", i)].numbers()[row] - h) < 1e-6);
      owned[i] += h;
      for (Index input = 0; input < 2; ++input) {
        next_v[input * experts + i] += gamma * (h - a[i]) * x[input] / rows;
        for (Index j = 0; j < classes; ++j)
          change_w[(input * experts + i) * classes + j] +=
              h * ((j == t ? 1 : 0) - y[i][j]) * x[input];
      }
    }
  }
  Numbers next_w = w;
  for (std::size_t k = 0; k < w.size(); ++k)
    next_w[k] += gamma * change_w[k] / owned[k / classes % experts];

  moe.set("epochs", "2");
  moe.resume(table);
  CHECK(gap(moe.trained()["gate0"].to_vector<double>(), next_v) < 1e-6);
  CHECK(gap(moe.trained()["experts"].to_vector<double>(), next_w) < 1e-6);
}

/// y = 10 + 3x with deviation 0.5 below x = 100, and 500 - 2x with deviation 2 above.
Table two_regimes() {
  Random random(1);
  Numbers x(2000);
  Numbers y;
  for (double& input : x) {
    input = random.uniform(90, 110);
    y.push_back(input < 100 ? 10 + 3 * input + 0.5 * random.normal()
                            : 500 - 2 * input + 2 * random.normal());
  }
  return {{Column::of_numbers("x", x), Column::of_numbers("y", y)}};
}

TEST_CASE("each way to fit recovers known experts, in the table's units") {
  for (const MoeFit way : {MoeFit::em, MoeFit::em_step, MoeFit::ascent, MoeFit::lbfgs}) {
    INFO(static_cast<int>(way));
    const std::optional<Index> cycles = way == MoeFit::em_step ? std::optional(600) : std::nullopt;
    Moe moe({.experts = {2}, .fit = way, .restarts = 2, .epochs = cycles, .l2 = 0.001});
    moe.fit(two_regimes());
    Numbers slopes{moe.coefficients(0)[0].slopes[0], moe.coefficients(1)[0].slopes[0]};
    std::ranges::sort(slopes);
    CHECK(gap(slopes, {-2, 3}) < 0.05);
    CHECK(gap(moe.shares(), {0.5, 0.5}) < 0.03);
    if (way == MoeFit::em_step) continue;  // Its gate stays too soft for the variances below.
    const Table predicted = moe.predict(table_from("x\n92\n108\n"), true);
    CHECK(gap({predicted["variance"].numbers()[0], predicted["variance"].numbers()[1]}, {0.25, 4}) <
          0.15);
    CHECK(predicted["posterior_0"].is_missing(0));
  }
}

TEST_CASE("one expert is logistic or linear regression") {
  for (const Table& table : {blobs(300, 3, 1, 2.5), two_regimes()}) {
    Moe moe({.experts = {1}, .restarts = 1, .l2 = 0});
    Linear linear({.descent = {.optimizer = Optimizer::lbfgs, .l2 = 0}});
    const Scores ours = moe.fit(table).train;
    linear.fit(table);
    const Column mixed = moe.predict(table).columns.back();
    const Column plain = linear.predict(table).columns.back();
    CHECK(gap({mixed.numbers().begin(), mixed.numbers().end()},
              {plain.numbers().begin(), plain.numbers().end()}) < 2e-3);
    const double parameters = ours.find("rmse") ? 3 : 6;
    CHECK(moe.facts()["bic"] ==
          doctest::Approx(parameters * std::log(table.rows()) - 2 * ours["log_likelihood"]));
    CHECK(moe.trained().summary.loss() == doctest::Approx(ours["log_likelihood"]));
  }
}

TEST_CASE("the motorcycle data reaches the best known likelihoods") {
  for (const auto& [experts, best] : {std::pair{2, -614.56}, {3, -580.53}, {4, -551.09}}) {
    const FitReport report =
        Moe({.experts = {experts}, .restarts = 20, .l2 = 0}).fit(read_table(shipped("mcycle")));
    CHECK(report.train["log_likelihood"] > best - 0.5);
    CHECK(report.train.notices.empty());
  }
}

TEST_CASE("mixtures survive separable, duplicate, constant and collinear data") {
  std::string text = "a,twice,same,y\n";
  for (int i = 0; i < 40; ++i) text += fmt::format("{},{},5,{}\n", i % 4, 2 * (i % 4), i % 4 / 2);
  for (const double l2 : {0.0, 0.1}) {
    CHECK(Moe({.experts = {9}, .l2 = l2}).fit(table_from(text)).train["accuracy"] == 1);
    const Scores numbers =
        Moe({.experts = {3, 3}, .l2 = l2}, {.task = Task::regress}).fit(table_from(text)).train;
    CHECK(numbers["rmse"] < 0.1);
    CHECK(std::isfinite(numbers["log_likelihood"]));
  }
  CHECK(std::isfinite(Gmm({.clusters = 9}).fit(table_from(text)).train["log_likelihood"]));
}

TEST_CASE("an expert that owns no rows is dropped and reported, and a limit is admitted") {
  Moe moe({.experts = {40}, .restarts = 1});
  const FitReport report = moe.fit(table_from("x,y\n1,0.1\n2,0.5\n3,0.2\n4,0.9\n5,0.4\n"));
  REQUIRE(!report.train.notices.empty());
  check_contains(report.train.notices[0], {"dropped", "of 40 experts"});
  CHECK(Moe({.epochs = 3}).fit(two_regimes()).summary.stop == Stop::limit);
}

TEST_CASE("a Gaussian mixture recovers its means and its density") {
  for (const Covariance covariance : {Covariance::full, Covariance::diagonal}) {
    Gmm gmm({.clusters = 2, .covariance = covariance}, {.ignore = {"class"}});
    const Scores scores = gmm.fit(blobs(4000, 2, 1)).train;
    Numbers across{gmm.means().at(0), gmm.means().at(2)};
    std::ranges::sort(across);
    CHECK(gap(across, {-3, 3}) < 0.02);
    // ln 1/2, less the entropy of two normals of deviation 1/2.
    CHECK(scores["log_likelihood"] / 4000 ==
          doctest::Approx(std::log(0.5) - std::log(2 * M_PI * M_E * 0.25)).epsilon(0.01));
  }
}

TEST_CASE("any subgraph can be an expert or a gate") {
  Graph g(DType::f64);
  const Value x = g.input("x", {batch, 1});
  const Value y = g.input("y", {batch, 1});
  const Value means = concatenate({dense(tanh(dense(x, 4)), 1), dense(tanh(dense(x, 4)), 1)}, 1);
  const Em em({x, y}, {normal_log_density(y, means, exp(g.parameter("spread", {2}, init::zeros()))),
                       dense(tanh(dense(x, 3)), 2)});
  const Tensor inputs = random_tensor({200, 1}, 1, DType::f64, -2, 2);
  const Tensor targets =
      compile({x}, {sin(2 * x) + 2 * sign(x) + 0.1 * random_normal(g, {batch, 1})})({inputs})[0];
  const Summary summary = em.fit({inputs, targets});
  check_never_falls(summary.history);
  CHECK(summary.loss() / 200 > 0.5);
}

TEST_CASE("the best Gaussians follow the numbers, not a category that tells nothing") {
  Table table = blobs(400, 2, 1);
  std::vector<std::string> noise;
  for (const double draw : random_labels(400, 4, 2).to_vector<double>())
    noise.push_back(fmt::format("n{}", draw));
  table.columns.push_back(Column::of_text("noise", noise));
  CHECK(Gmm({.clusters = 2, .restarts = 30}, {.target = {"class"}}).fit(table).train["accuracy"] >
        0.99);
}

TEST_CASE("with more experts than rows, those that share the rows are kept") {
  Moe model({.experts = {200}, .restarts = 1});
  model.fit(blobs(30, 2, 1));
  double lost = 0;
  for (Index i = 0; i < 200; ++i) lost += model.trained()["dropped"].at(i) * model.shares()[i];
  CHECK(30 * lost < 0.5);
}

}  // namespace
}  // namespace weft::test
