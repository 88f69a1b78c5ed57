// What every built-in model must do.

#include "any_model.hpp"

namespace weft::test {
namespace {

std::string as_csv(const Table& table) {
  const Folder folder;
  write_csv(folder.path("table.csv"), table);
  return contents_of(folder.path("table.csv"));
}

TEST_CASE("every model learns, saves and loads, with the same bytes at any thread count") {
  const Table table = blobs(600, 3, 1);
  const Table unseen = blobs(90, 3, 2);
  for (const std::string& kind : model_kinds()) {
    INFO(kind);
    const std::unique_ptr<Model> model = make(kind);
    check_error([&] { static_cast<void>(model->predict(unseen)); }, {"not trained"});
    with_threads(1, [&] { model->fit(table); });
    CHECK(model->evaluate(unseen)["accuracy"] > 0.95);

    const Folder folder;
    const std::string bytes = bytes_of(*model);
    const std::unique_ptr<Model> loaded = Model::load(folder.write("model", bytes));
    CHECK(as_csv(loaded->predict(unseen, true)) == as_csv(model->predict(unseen, true)));
    CHECK(loaded->describe() == model->describe());
    CHECK(bytes_of(*loaded) == bytes);
    with_threads(3, [&] { model->fit(table); });
    CHECK(bytes_of(*model) == bytes);
  }
}

TEST_CASE("every model can be built on any node, beside other layers and beside itself") {
  const Table table = blobs(90, 3, 1);
  for (const std::string& kind : model_kinds()) {
    INFO(kind);
    const std::unique_ptr<Model> model = make(kind);
    model->fit(table);
    Graph g;
    const Value x = g.input("x", {batch, 2});
    const Value plain = model->outputs(x).prediction;
    const Dense layer(g, 2, 2, "mine");
    const Value behind = model->outputs(layer(x)).prediction;
    CHECK(gap(numbers_of(layer.bias), {0, 0}) == 0);
    const Tensor rows = random_tensor({30, 2}, 1, DType::f32, -2, 2);
    const Tensor expected = compile({x}, {plain})(compile({x}, {layer(x)})({rows}))[0];
    CHECK(identical(compile({x}, {behind})({rows})[0], expected));
  }
}

TEST_CASE("a version-1 file of every kind still opens and predicts") {
  const std::string folder = WEFT_SOURCE "/tests/data/version-1/";
  for (const std::string& kind : model_kinds()) {
    INFO(kind);
    const std::unique_ptr<Model> model = Model::load(folder + kind + ".weft");
    const Table now = model->predict(read_table(folder + "table.csv"));
    const Table then = read_table(folder + kind + ".csv");
    REQUIRE(now.columns.size() == then.columns.size());
    for (const Column& column : then.columns) {
      for (Index row = 0; row < column.size(); ++row) {
        if (column.kind() == Column::Kind::text) {
          CHECK(now[column.name()].text(row) == column.text(row));
        } else {
          CHECK(gap({now[column.name()].numbers()[row]}, {column.numbers()[row]}) < 1e-4);
        }
      }
    }
  }
}

TEST_CASE("damaged, foreign and newer files are refused") {
  const std::unique_ptr<Model> model = make("linear");
  model->fit(blobs(30, 2, 1));
  const std::string good = bytes_of(*model);
  const Folder folder;
  const auto load = [&](const std::string& bytes) {
    return [&folder, bytes] { Model::load(folder.write("model", bytes)); };
  };
  for (std::size_t position = 0; position < good.size(); position += 13) {
    std::string flipped = good;
    flipped[position] ^= 4;
    check_error(load(flipped), {"/model"});
    check_error(load(good.substr(0, position)), {"/model"});
  }
  check_error(load(good + "x"), {"damaged"});
  check_error(load("a,b\n1,2\n3,4\n"), {"not a safetensors file"});

  TensorFile file = read_safetensors(folder.write("model", good));
  file.metadata["weft.training"] = R"({"rows":3e76})";
  write_safetensors(folder.path("edited"), file);
  check_error([&] { Model::load(folder.path("edited")); }, {"damaged", "not a whole number"});
  file.metadata["weft.version"] = "2";
  write_safetensors(folder.path("newer"), file);
  check_error([&] { Model::load(folder.path("newer")); }, {"version \"2\"", "newer Weft"});
  write_safetensors(folder.path("foreign"), {file.tensors});
  check_error([&] { Model::load(folder.path("foreign")); }, {"not a Weft model"});
}

TEST_CASE("a file with labels that are no classes is refused") {
  for (const auto& [kind, name] : {std::pair{"kmeans", "unit_labels"}, {"lvq", "classes"}}) {
    const std::unique_ptr<Model> model = make(kind);
    model->fit(blobs(30, 2, 1));
    const Folder folder;
    TensorFile file = read_safetensors(folder.write("model", bytes_of(*model)));
    file.tensors.at(name).elements<std::int32_t>()[0] = 2;
    write_safetensors(folder.path("edited"), file);
    check_error([&] { Model::load(folder.path("edited")); }, {"label 2", "2 classes"});
  }
}

TEST_CASE("bad settings are refused, from text and from C++") {
  check_error([] { make("linear", {{"hidden", "4"}}); }, {"linear", "does not use `hidden`"});
  check_error([] { make("mlp", {{"rate", "-1"}}); }, {"`descent.rate` must be"});
  check_error([] { Mlp({.hidden = {0}}).fit(blobs(9, 3, 1)); }, {"`hidden` must be"});
  check_error([] { Mlp({.hidden = {100'000, 100'000}}).fit(blobs(9, 3, 1)); }, {"past the limit"});
}

TEST_CASE("scores match a count by hand") {
  Linear model;
  model.fit(table_from("x,y\n-2,a\n-1,a\n-1.5,a\n1,b\n2,b\n"));
  const Scores scores = model.evaluate(table_from("x,y\n-9,a\n-9,a\n-9,a\n-9,b\n9,b\n9,new\n"));
  CHECK(gap({scores["accuracy"], scores["balanced_accuracy"], scores.baseline.value_or(0)},
            {4.0 / 6, 0.5, 0.5}) < 1e-12);
  CHECK(scores.confusion == std::vector<std::vector<Index>>{{3, 0}, {1, 1}});
  CHECK(scores.notices.size() == 1);
}

TEST_CASE("linear regression gives its coefficients in the table's units") {
  Linear model({.descent = {.optimizer = Optimizer::lbfgs, .l2 = 0}}, {.target = {"y", "z"}});
  const FitReport report =
      model.fit(table_from("a,b,y,z\n1,10,-5,1\n2,30,-23,2\n3,20,-11,3\n5,50,-37,5\n"));
  const LinearFunction y = model.coefficients()[0];
  CHECK(gap({y.intercept, y.slopes[0], y.slopes[1]}, {3, 2, -1}) < 1e-3);
  CHECK(report.train["rmse"] < 1e-3);
  CHECK(model.predict(table_from("b,a\n0,4\n"))["prediction_z"].numbers()[0] ==
        doctest::Approx(4).epsilon(1e-3));
}

TEST_CASE("L-BFGS finds the optimum on columns of very different sizes") {
  Table table = blobs(300, 3, 1, 2);
  const auto loss = [&](Scaling scale) {
    return Linear({.descent = {.optimizer = Optimizer::lbfgs, .l2 = 0}}, {.scale = scale})
        .fit(table)
        .summary.loss();
  };
  Numbers large(table["a"].numbers().begin(), table["a"].numbers().end());
  for (double& x : large) x = 1e6 * (x + 10);
  table.columns[0] = Column::of_numbers("a", large);
  CHECK(gap({loss(Scaling::none)}, {loss(Scaling::standard)}) < 1e-4);
}

TEST_CASE("the default MLP learns the shipped table, and cuts training short on noise") {
  Mlp model;
  model.fit(read_table(shipped("segment-train")));
  const Table test = read_table(shipped("segment-test"));
  CHECK(model.evaluate(test)["accuracy"] > 0.96);
  CHECK(model.probabilities(test).shape() == Shape{810, 7});
  CHECK(model.fit(to_table(random_tensor({400, 20}, 1), random_labels(400, 2, 2))).summary.stop ==
        Stop::early);
}

TEST_CASE("textbook backpropagation learns XOR with one output") {
  MlpOptions options = MlpOptions::textbook({4}, 2);
  options.descent.goal = 0.005;
  Mlp model(options);
  const FitReport report = model.fit(table_from("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n"));
  CHECK(report.summary.stop == Stop::goal);
  CHECK(report.train["accuracy"] == 1);
  CHECK(model.trained()["output.bias"].size() == 1);
}

TEST_CASE("a model reads its own training file back, however the classes are spelled") {
  for (const char* text : {"x;y\n1;1,5\n2;1,5\n8;2,5\n9;2,5\n", "x,y\n1,$5\n2,$5\n8,$7\n9,$7\n",
                           "x,y\n1,NA\n2,NA\n8,ZA\n9,ZA\n"}) {
    Linear model({}, {.task = Task::classify});
    model.fit(table_from(text, {.literal = {"NA"}}));
    const std::unique_ptr<Model> loaded = Model::load(Folder().write("model", bytes_of(model)));
    const Scores scores = loaded->evaluate(table_from(text, loaded->read_options()));
    CHECK(scores.rows == 4);
    CHECK(scores["accuracy"] == 1);
  }
}

TEST_CASE("a run that ends only because its rate ran out has not settled") {
  const Table table = blobs(200, 3, 1);
  CHECK(make("mlp")->fit(table).summary.stop == Stop::settled);
  CHECK(make("mlp", {{"rate", "1e-7"}})->fit(table).summary.stop == Stop::limit);
}

}  // namespace
}  // namespace weft::test
