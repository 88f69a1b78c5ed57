#include <cmath>

#include "support.hpp"

namespace weft::test {
namespace {

TEST_CASE("a machine solved by hand") {
  // The margin lies between (0, 0) and (2, 2), so w = (1/2, 1/2), b = -1, and both lambdas are 1/4.
  Svm svm({.kernel = KernelKind::linear, .cost = 100}, {.scale = Scaling::none});
  svm.fit(table_from("a,b,y\n-1,-2,no\n0,0,no\n2,2,yes\n5,3,yes\n"));
  CHECK(svm.support_rows() == std::vector{1, 2});
  CHECK(svm.support_vectors().to_vector<double>() == Numbers{0, 0, 2, 2});
  CHECK(gap(svm.multipliers().to_vector<double>(), {0, 0.25, 0.25, 0}) < 1e-6);
  CHECK(svm.predict(table_from("a,b\n4,2\n"), true)["decision"].numbers()[0] == doctest::Approx(2));
}

/// The classes' bounds on lambda are `costs`.
void check_kkt(const SvmOptions& options, const Numbers& costs) {
  const Table table = blobs(900, 2, 1, 3);
  Svm svm(options);
  CHECK(svm.fit(table).summary.stop == Stop::settled);
  const Column decisions = svm.predict(table, true)["decision"];
  Numbers lambdas(900);
  for (Index i = 0; const std::int32_t row : svm.support_rows())
    lambdas[row] = svm.multipliers().at(2 * i++ + 1 - row % 2);
  double balance = 0;
  for (Index row = 0; row < 900; ++row) {
    const double y = row % 2 == 0 ? -1 : 1;
    const double margin = y * decisions.numbers()[row];
    balance += y * lambdas[row];
    CHECK((lambdas[row] >= 0 && lambdas[row] <= costs[row % 2]));
    if (lambdas[row] > 0) CHECK(margin <= 1.002);
    if (lambdas[row] < costs[row % 2]) CHECK(margin >= 0.998);
  }
  CHECK(std::abs(balance) < 1e-9);
  CHECK(svm.facts()["kkt_gap"] <= 1e-3);
}

TEST_CASE("solutions meet the KKT conditions") {
  check_kkt({.kernel = KernelKind::linear}, {1, 1});
  check_kkt({.kernel = KernelKind::poly, .offset = 1}, {1, 1});
  check_kkt({.cost = 10, .class_weights = "c1=3"}, {10, 30});
  check_kkt(
      {.custom = [](const Value& x, const Value& z) { return 1 / (1 + squared_distance(x, z)); }},
      {1, 1});
}

TEST_CASE("the size of the cache does not change the result") {
  const Table table = blobs(3000, 2, 1, 3);
  Svm roomy;
  Svm cramped({.cache = 1});
  roomy.fit(table);
  cramped.fit(table);
  CHECK(identical(roomy.multipliers(), cramped.multipliers()));
}

TEST_CASE("a solver at its limit says so") {
  Svm svm({.iterations = 5});
  const FitReport report = svm.fit(blobs(200, 3, 1, 3));
  CHECK(report.summary.stop == Stop::limit);
  CHECK(svm.facts()["kkt_gap"] > 0.1);
  check_contains(report.train.notices.at(0), {"limit", "KKT gap"});
}

TEST_CASE("a custom kernel's file needs the kernel again") {
  const Folder folder;
  Svm trained({.custom = gaussian_kernel(2)});
  trained.fit(blobs(60, 3, 1));
  trained.save(folder.path("svm"));
  check_error([&] { Model::load(folder.path("svm")); }, {"custom kernel", "restore"});
  Svm restored({.custom = gaussian_kernel(2)});
  restored.restore(folder.path("svm"));
  CHECK(restored.evaluate(blobs(60, 3, 2))["accuracy"] > 0.95);
}

}  // namespace
}  // namespace weft::test
