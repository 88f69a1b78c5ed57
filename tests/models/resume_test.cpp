#include "any_model.hpp"

namespace weft::test {
namespace {

/// One of a stated length, and one that ends by itself.
std::vector<Settings> runs_of_several_epochs(const std::string& kind) {
  const Settings stated{{"epochs", "6"}};
  if (kind == "svm") return {};         // The next test covers it.
  if (kind == "hebb") return {stated};  // Left alone, it runs one epoch.
  return {stated, {}};
}

TEST_CASE("an interrupted model resumes from its file to the bytes of an unbroken one") {
  const Table table = blobs(300, 3, 1, 1.5);
  for (const std::string& kind : model_kinds()) {
    for (const Settings& settings : runs_of_several_epochs(kind)) {
      INFO(kind, settings.size());
      const std::unique_ptr<Model> unbroken = make(kind, settings);
      REQUIRE(unbroken->fit(table).summary.epochs() >= 3);

      InterruptFlag flag = false;
      const std::unique_ptr<Model> broken = make(kind, settings);
      const FitControl control{[&](const Epoch& epoch) { flag = flag || epoch.number == 2; },
                               &flag};
      CHECK(broken->fit(table, control).summary.stop == Stop::interrupted);
      const std::unique_ptr<Model> resumed =
          Model::load(Folder().write("model", bytes_of(*broken)));
      resumed->resume(table);
      CHECK(bytes_of(*resumed) == bytes_of(*unbroken));
    }
  }
}

TEST_CASE("an SVM has no epochs, and resuming solves it anew") {
  const Table table = blobs(300, 3, 1, 1.5);
  const std::unique_ptr<Model> model = make("svm");
  CHECK_FALSE(model->settings().contains("epochs"));
  model->fit(table);
  const std::unique_ptr<Model> resumed = Model::load(Folder().write("model", bytes_of(*model)));
  resumed->resume(table);
  CHECK(bytes_of(*resumed) == bytes_of(*model));
}

TEST_CASE("solvers resume from the state in files of format 1") {
  const std::string folder = WEFT_SOURCE "/tests/data/version-1/";
  for (const std::string& kind : std::vector<std::string>{"linear", "moe", "gmm"}) {
    INFO(kind);
    const std::unique_ptr<Model> model = Model::load(folder + kind + ".weft");
    const Index epochs = model->trained().summary.epochs();
    const Table table = read_table(folder + "table.csv", model->read_options());
    model->set("epochs", std::to_string(epochs + 3));
    const Summary summary = model->resume(table).summary;
    CHECK(summary.epochs() == epochs + 3);
    const double gain = summary.history[epochs] - summary.loss();
    CHECK((kind == "linear" ? gain : -gain) >= 0);
  }
}

TEST_CASE("at a constant rate, more epochs can be added later") {
  const Table table = blobs(200, 3, 1);
  const std::unique_ptr<Model> whole = make("mlp", {{"epochs", "7"}, {"schedule", "constant"}});
  const std::unique_ptr<Model> parts = make("mlp", {{"epochs", "3"}, {"schedule", "constant"}});
  whole->fit(table);
  parts->fit(table);
  check_error([&] { parts->set("hidden", "5"); }, {"`hidden`", "cannot change"});
  check_contains(parts->resume(table).train.notices.at(0),
                 {"nothing more was trained", "3 epochs", "`descent.epochs`"});
  parts->set("epochs", "7");
  CHECK(parts->resume(table).summary.epochs() == 7);
  CHECK(bytes_of(*parts) == bytes_of(*whole));
}

TEST_CASE("on fewer rows, a schedule goes on from the same epoch") {
  for (const auto& [kind, settings] : std::map<std::string, Settings>{
           {"lvq", {{"rule", "lvq1"}}}, {"som", {{"fit", "online"}}}, {"mlp", {{"batch", "1"}}}}) {
    INFO(kind);
    const std::unique_ptr<Model> model = make(kind, settings);
    model->set("epochs", "4");
    model->fit(blobs(600, 3, 1));
    model->set("epochs", "8");
    CHECK(model->resume(blobs(90, 3, 2)).train["accuracy"] > 0.95);
    CHECK(model->trained()[kind == "mlp" ? "adam.step" : "step"].item() == 8 * 90);
  }
}

TEST_CASE("a model that had settled trains on when the rows are others") {
  for (const char* kind : {"linear", "moe", "gmm", "kmeans"}) {
    INFO(kind);
    const std::unique_ptr<Model> model = make(kind);
    const Summary first = model->fit(blobs(200, 3, 1)).summary;
    REQUIRE(first.stop == Stop::settled);
    CHECK(model->resume(blobs(200, 3, 1)).summary.history == first.history);
    const Summary second = model->resume(blobs(200, 3, 2, 1.5)).summary;
    CHECK(second.history != first.history);
    CHECK(second.epochs() > 4);
  }
}

TEST_CASE("a model with no epochs left is not changed by other rows") {
  const std::unique_ptr<Model> model = make("mlp", {{"epochs", "3"}});
  model->fit(blobs(200, 3, 1));
  const std::string before = bytes_of(*model);
  check_contains(model->resume(blobs(50, 3, 2)).train.notices.at(0), {"nothing more was trained"});
  CHECK(bytes_of(*model) == before);
}

}  // namespace
}  // namespace weft::test
