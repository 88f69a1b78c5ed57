#include "command.hpp"

#include <nlohmann/json.hpp>

namespace weft::test {
namespace {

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

TEST_CASE_FIXTURE(Workplace, "the command names flags where the library names fields") {
  const auto training_on = [&](std::string_view text) { return "weft train " + write("t", text); };
  check_fails(training_on("1,2,x\n3,4,y\n"), 1, {"pass --no-header, or --header"});
  check_fails(training_on("a;b\n1.234;x\n2;y\n"), 1, {"--decimal point or --decimal comma"});
  check_fails(training_on("a,b\n1,x\n2,y\n3,x\n4,y\n12k,x\n"), 1,
              {R"(--missing "12k" or --categorical "a")"});
  check_fails(training_on("a,b\n1,x\n2,caf\xE9\n"), 1, {"--encoding windows-1252"});
  check_fails("weft train train.csv --rate -1", 2, {"--rate must be"});
  check_fails("weft train train.csv --model svm --class-weights a=1", 2,
              {"--class-weights must be"});
  check_fails("weft forecast " + write("t", "year,v\n2001,1\n2002,2\n2003,1\n2006,3\n"), 1,
              {"pass --allow-gaps"});
}

TEST_CASE_FIXTURE(Workplace, "help is made from the learners' tables of options") {
  const std::string help = output_of("weft train --help");
  for (const std::string& kind : model_kinds()) {
    const std::unique_ptr<Model> model = Model::make(kind);
    for (const Setting& setting : model->setting_table())
      check_contains(help, {"--" + setting.name() + " ", setting.help()});
  }
  check_contains(help, {"relu (the default), tanh or sigmoid", "Rows and columns (10x10)",
                        "pca (the default) or random [som]"});
}

TEST_CASE_FIXTURE(Workplace, "options are read as they are meant") {
  CHECK(nlohmann::json::parse(output_of(
            "weft forecast train.csv --column a --lags 012 --model linear --json"))["lags"] == 12);
  check_contains(output_of("weft compare train.csv --folds 010 --model linear"), {"10-fold"});
  check_fails("weft compare train.csv --folds 0x5", 2, {"--folds must be"});
  check_contains(
      output_of(R"(printf '"price, net","zip, code",n\n1.5,1,-9\n2.5,2,3\n4.5,3,5\n' > t && )"
                "weft train t --model linear --target 'price, net' --categorical 'zip, code' "
                "--missing -9,-99 -o m && weft inspect m"),
      {"regress \"price, net\"", "3 values", "mean 4"});
}

TEST_CASE_FIXTURE(Workplace, "predict writes a row for each row") {
  const std::string answers = output_of(
      "weft train train.csv --model linear -o m >/dev/null && printf 'a,b\\n3,0\\n,\\n-2,-3\\n' | "
      "weft predict m - | cut -c1-2 | sed 3d");
  CHECK(answers == "pr\nc0\nc2\n");
  const Outcome guarded =
      shell(*this,
            "printf 'x,y\\n1,=a\\n7,=b\\n' > t && weft train t --model linear -o m "
            ">/dev/null && weft predict m t && weft predict m t --exact-text");
  check_contains(guarded.out, {"\n'=a,", "\n=a,"});
  check_contains(guarded.err, {"--exact-text"});
}

}  // namespace
}  // namespace weft::test
