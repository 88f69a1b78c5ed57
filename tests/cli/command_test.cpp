#include "command.hpp"

#include <nlohmann/json.hpp>

namespace weft::test {
namespace {

struct Workplace : Folder {
  Workplace() {
    write_csv(path("train.csv"), blobs(200, 3, 1));
    write_csv(path("test.csv"), blobs(30, 3, 2));
  }

  [[nodiscard]] std::string output_of(const std::string& line) const {
    const Outcome outcome = shell(*this, line);
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
    return outcome.out;
  }

  void check_fails(const std::string& line, int status,
                   std::initializer_list<std::string_view> words) const {
    const Outcome outcome = shell(*this, line);
    CHECK_MESSAGE(outcome.status == status, line);
    CHECK(outcome.out.empty());
    check_contains(outcome.err, words);
  }
};

TEST_CASE_FIXTURE(Workplace, "train, eval, predict and inspect") {
  const auto json = nlohmann::json::parse(
      output_of("weft train train.csv --test test.csv --epochs 9 --json -o m"));
  CHECK(json["model"] == "mlp");
  CHECK(json["task"] == "classify");
  CHECK(json["rows"] == 200);
  CHECK(json["features"] == 2);
  CHECK(json["stop"] == "limit");
  CHECK(json["history"].size() == 9);
  CHECK(json["test"]["accuracy"] == 1);
  CHECK(nlohmann::json::parse(output_of("weft eval m test.csv --json"))["test"] == json["test"]);
  check_contains(output_of("weft eval m - < test.csv"),
                 {"balanced accuracy", "baseline", "confusion"});
  check_contains(output_of("printf 'B,note,A\\n0,x,3\\n' | weft predict m -"),
                 {"prediction,p_c0,p_c1,p_c2\nc0,"});
  check_contains(output_of("weft inspect m"), {"--epochs 9", "2-128-128-3"});
  check_contains(output_of("weft train --help"), {"Examples:", "--hidden"});
}

TEST_CASE_FIXTURE(Workplace, "clusters, rules, comparisons, forecasts and reports") {
  check_contains(
      output_of(
          "weft train train.csv --model som --grid 3x4 --target class -o map --report map.html"),
      {"topographic error"});
  check_contains(contents_of(path("map.html")), {"U-matrix"});
  check_contains(output_of("weft predict map test.csv"), {"prediction,label\n"});
  check_contains(
      output_of("weft train train.csv --model lvq --start map -o lvq && weft inspect lvq"),
      {"relevance"});
  check_contains(output_of("echo 'IF a > 1 THEN class = c0' > r && weft train train.csv --rules r "
                           "-o m && weft inspect m --rules --test test.csv"),
                 {"IF a > 1", "M-of-N", "OTHERWISE"});
  check_contains(output_of("weft compare train.csv --folds 2 --model linear --model 'svm --cost 2' "
                           "-o best && weft inspect best"),
                 {"2-fold", "svm --cost 2", "baseline", "model     linear"});
  const auto json = nlohmann::json::parse(output_of(
      "weft forecast train.csv --column a --lags 3 --holdout 9 --horizon 2 --model linear --json"));
  CHECK(json["test"]["rmse"] < json["baselines"]["persistence"]["rmse"]);
  CHECK(json["forecast"].size() == 2);
}

TEST_CASE_FIXTURE(Workplace, "bad usage ends with 2, and bad data with 1") {
  check_fails("weft", 2, {"train"});
  check_fails("weft train train.csv --bogus", 2, {"--bogus"});
  check_fails("weft train train.csv --model forest", 2, {"mlp, linear"});
  check_fails("weft train train.csv --model linear --hidden 3", 2, {"does not use --hidden"});
  check_fails("weft train train.csv --model linear --rate 1", 2, {"does not use --rate"});
  check_fails("weft train absent.csv", 1, {"absent.csv"});
  check_fails("weft predict train.csv test.csv", 1, {"not a safetensors file"});
  check_fails("weft train train.csv --optimizer sgd --rate 1e9 -o m", 1,
              {"epoch 1", "lower the rate"});
  check_fails("weft inspect m", 1, {"cannot open m"});
}

TEST_CASE_FIXTURE(Workplace, "an output that is also an input is refused") {
  const std::string before = contents_of(path("train.csv"));
  check_fails("ln -s train.csv link && weft train train.csv -o link", 2, {"also an input"});
  check_fails("weft train - -o train.csv < train.csv", 2, {"also an input"});
  check_fails(
      "weft train train.csv --model linear -o m >/dev/null && weft predict m test.csv -o ./m", 2,
      {"also an input"});
  CHECK(contents_of(path("train.csv")) == before);
}

TEST_CASE_FIXTURE(Workplace, "a write that fails is reported, and leaves the old model whole") {
  check_fails(
      "weft train train.csv --model linear -o m >/dev/null && weft predict m test.csv >/dev/full",
      1, {"standard output"});
  const std::string before = contents_of(path("m"));
  const Index files_before = files();
  check_fails("ulimit -f 20 && weft train train.csv --epochs 1 -o m", 1, {"cannot write m"});
  CHECK(contents_of(path("m")) == before);
  CHECK(files() == files_before);
}

TEST_CASE_FIXTURE(Workplace, "Ctrl-C saves a model that resumes to the same bytes") {
  const std::string options = "train.csv --hidden 4 --schedule constant --json";
  const Outcome stopped =
      shell(*this, "timeout --foreground --preserve-status -s INT 1 weft train " + options +
                       " --epochs 1000000000 --batch 1 -o m");
  CHECK(stopped.status == 0);
  check_contains(stopped.err, {"interrupted", "--resume m"});
  const int total = nlohmann::json::parse(stopped.out)["epochs"].get<int>() + 2;
  check_contains(output_of(fmt::format("weft train train.csv --resume m --epochs {} -o m", total)),
                 {"limit"});
  check_contains(
      output_of(fmt::format("weft train {} --epochs {} --batch 1 -o whole", options, total)),
      {"limit"});
  CHECK(contents_of(path("m")) == contents_of(path("whole")));
}

TEST_CASE_FIXTURE(Workplace, "nothing is lost to an empty argument, a bad test table or >>") {
  check_fails("weft train train.csv -o ''", 2, {"after \"-o\" is empty"});
  const Outcome outcome = shell(*this, "echo z | weft train train.csv --epochs 1 -o m --test -");
  CHECK(outcome.status == 1);
  check_contains(outcome.out, {"accuracy"});
  CHECK(
      output_of("echo kept > log; weft predict m test.csv -o /dev/stdout >> log; head -c 15 log") ==
      "kept\nprediction");
}

}  // namespace
}  // namespace weft::test
