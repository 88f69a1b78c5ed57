#include <weft/models/selection/folds.hpp>

#include <algorithm>

#include "support.hpp"

namespace weft::test {
namespace {

TEST_CASE("folds have like shares of every class") {
  Numbers classes(100, 0);
  std::fill_n(classes.begin(), 10, 1);
  const std::vector<Index> folds = stratified_folds(classes, 5, 0);
  for (Index fold = 0; fold < 5; ++fold) {
    CHECK(std::ranges::count(folds, fold) == 20);
    CHECK(std::count(folds.begin(), folds.begin() + 10, fold) == 2);
  }
}

TEST_CASE("compare ranks models, and one's failure does not stop the rest") {
  Table table = blobs(200, 4, 1);
  std::vector<std::string> parity(200);
  for (std::size_t row = 0; row < 200; ++row)
    parity[row] = row == 7 ? "lonely" : std::to_string(row % 2);
  table.columns.back() = Column::of_text("class", parity);
  const CompareOptions options{
      .candidates = {{"mlp", {{"optimizer", "sgd"}, {"rate", "1e9"}}}, {"linear"}, {"svm"}}};
  const Comparison result = compare(table, {}, options);
  CHECK(result.standings[0].candidate.kind == "svm");
  CHECK(result.standings[0].mean == doctest::Approx(0.995));
  CHECK(result.standings[1].mean < 0.8);
  CHECK(result.baseline == doctest::Approx(0.5).epsilon(0.02));
  check_contains(result.standings[2].failure, {"diverged"});
  CHECK(result.winner({})->kind() == "svm");
  with_threads(
      1, [&] { CHECK(compare(table, {}, options).standings[1].mean == result.standings[1].mean); });
  check_contains(report_page(result), {"<svg", "svm", "failed"});
}

TEST_CASE("each fold is scored on rows that it has not seen") {
  const Table noise = to_table(random_tensor({200, 10}, 1), random_labels(200, 2, 2));
  CHECK(compare(noise, {}, {.candidates = {{"svm", {{"cost", "1000"}}}}}).standings[0].mean < 0.62);
}

TEST_CASE("names and labels stay text in every kind of page") {
  const std::string evil = "<script>\"&";
  const Table plain = blobs(60, 3, 1);
  std::vector<std::string> labels(60);
  for (Index row = 0; row < 60; ++row) labels[row] = evil + plain["class"].text(row);
  const Numbers a(plain["a"].numbers().begin(), plain["a"].numbers().end());
  const Table table{{Column::of_numbers(evil + "a", a), plain["b"], Column::of_text(evil, labels)}};
  const auto check_page = [](const std::string& page) {
    check_contains(page, {"<svg", "&#60;script"});
    for (const char* banned : {"<script", "nan", "inf\"", "src=", "href="})
      CHECK(page.find(banned) == std::string::npos);
  };
  for (const char* kind : {"mlp", "moe", "som", "lvq", "gmm", "svm"}) {
    INFO(kind);
    const std::unique_ptr<Model> model = Model::make(kind, {}, {.target = {evil}});
    const FitReport fit = model->fit(table);
    check_page(report_page({*model, fit}, table));
  }
  check_page(report_page(forecast({evil, a}, {.holdout = 5, .model = "linear"})));
}

TEST_CASE("a page stays small however many rows there are") {
  const Table table = to_table(random_tensor({200'000, 2}, 1), random_tensor({200'000}, 2));
  Linear model;
  const FitReport fit = model.fit(table);
  CHECK(report_page({model, fit}, table).size() < 300'000);
  const Numbers many(1'000'000, 1);
  CHECK(to_svg(plot::Chart{.traces = {{"line", many, many}}}).size() < 30'000);
}

}  // namespace
}  // namespace weft::test
