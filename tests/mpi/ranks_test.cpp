#include <nlohmann/json.hpp>

#include "cli/command.hpp"

namespace weft::test {
namespace {

/// On this machine alone, over shared memory. A job that hangs ends with status 124.
std::string on_ranks(int ranks, const std::string& command) {
  return fmt::format(
      "timeout 60 '{}' --allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader "
      "--mca pml ob1 "
      "--mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 -n {} {}",
      WEFT_MPIRUN, ranks, command);
}

/// One class and one category occur in a single row, and some targets and inputs are missing.
struct Cluster : Folder {
  Cluster() {
    const Table plain = blobs(203, 3, 1, 1.2);
    std::string text = "a,b,kind,class\n";
    for (Index row = 0; row < 203; ++row) {
      const std::string label = row == 4 ? "rare" : plain["class"].text(row);
      text += fmt::format("{},{},{},{}\n", plain["a"].text(row),
                          row % 29 == 0 ? "" : plain["b"].text(row),
                          row == 9 ? 'z' : "xy"[row % 7 % 2], row % 31 == 30 ? "" : label);
    }
    table = write("t.csv", text);
  }

  std::string table;
};

TEST_CASE_FIXTURE(Cluster,
                  "1, 2 and 3 ranks give the single process's result, and a rerun the same bits") {
  for (const char* options :
       {"--hidden 8 --activation tanh --epochs 5 --batch 4",
        "--hidden 48,48 --activation tanh --target a",
        "--model moe --experts 2 --target a --epochs 4 --restarts 2",
        "--model moe --fit em-step --epochs 9", "--model som --grid 3x4 --target class",
        "--model kmeans --target class",
        "--model gmm --clusters 2 --ignore class,kind --epochs 4 --restarts 1",
        "--model linear --epochs 5"}) {
    INFO(std::string(options));
    const std::string train = fmt::format("weft train t.csv --json --threads 2 {} -o ", options);
    const auto alone = nlohmann::json::parse(shell(*this, train + "alone").out);
    for (const int ranks : {1, 2, 3}) {
      const Outcome outcome = shell(*this, on_ranks(ranks, train + "first"));
      REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
      const auto together = nlohmann::json::parse(outcome.out);
      CHECK(gap(together["history"].get<Numbers>(), alone["history"].get<Numbers>()) < 1e-3);
      for (const auto& [name, value] : alone["train"].items())
        CHECK(gap({together["train"][name]}, {value}) < 1e-3);
      CHECK(read_safetensors(path("first")).metadata["weft.schema"] ==
            read_safetensors(path("alone")).metadata["weft.schema"]);
    }
    shell(*this, on_ranks(3, train + "second"));
    CHECK(contents_of(path("first")) == contents_of(path("second")));
  }
}

TEST_CASE_FIXTURE(Cluster, "a rank may have no rows") {
  const Outcome outcome = shell(*this, "printf 'x,y\\n0,a\\n1,b\\n' > two.csv && " +
                                           on_ranks(3, "weft train two.csv --model linear --json"));
  CHECK(nlohmann::json::parse(outcome.out)["train"]["accuracy"] == 1);
}

TEST_CASE_FIXTURE(Cluster,
                  "a failure on one rank ends the job with its message, and writes nothing") {
  std::string text = "x,y\n";
  for (int row = 0; row < 9; ++row)
    text += fmt::format("{},{}\n", row == 4 ? "1e20" : "1", row % 2);
  const Outcome failed =
      shell(*this, on_ranks(3, "weft train " + write("huge.csv", text) + " --scale none -o m"));
  CHECK(failed.status == 1);
  check_contains(failed.err, {"1e+20 is too large"});
  CHECK(contents_of(path("m")).empty());

  const Outcome refused = shell(*this, on_ranks(2, "weft train t.csv --model svm"));
  CHECK(refused.status == 2);
  check_contains(refused.err, {"svm cannot be trained across ranks"});
}

TEST_CASE_FIXTURE(Cluster, "ranks that disagree are refused before they train") {
  REQUIRE(shell(*this,
                "sed '$s/^./7/' t.csv > u.csv && weft train t.csv --epochs 1 -o one && "
                "weft train t.csv --epochs 2 -o two")
              .status == 0);
  for (const auto& [first, second, cause] : std::vector<std::array<const char*, 3>>{
           {"t.csv", "u.csv", "the table"},
           {"t.csv", "t.csv --seed 1", "--seed 1"},
           {"t.csv", "t.csv --target a", "--target a"},
           {"t.csv", "t.csv --missing 1", "missing 1"},
           {"t.csv --resume one --epochs 3", "t.csv --resume two --epochs 3", "at epoch 2"}}) {
    const Outcome outcome = shell(
        *this,
        on_ranks(1, fmt::format("weft train {} -o m : -n 1 weft train {} -o m", first, second)));
    CHECK(outcome.status == 1);
    check_contains(outcome.err, {"ranks disagree", cause});
    CHECK(contents_of(path("m")).empty());
  }
}

TEST_CASE_FIXTURE(Cluster, "launchers") {
  const std::string alone =
      "OMPI_MCA_btl=self OMPI_MCA_pml=ob1 OMPI_MCA_ess_singleton_isolated=1 PMI_SIZE=2 ";
  const Outcome foreign = shell(*this, alone + "weft train t.csv -o m");
  CHECK(foreign.status == 2);
  check_contains(foreign.err, {"PMI_SIZE", "cannot reach the others"});

  const Outcome by_pmix =
      shell(*this,
            on_ranks(2, "env -u OMPI_COMM_WORLD_SIZE weft train t.csv --model linear --json -o m"));
  CHECK(std::ranges::count(by_pmix.out, '\n') == 1);
  check_contains(shell(*this, alone + "weft predict m t.csv").out, {"prediction"});
}

TEST_CASE_FIXTURE(Cluster, "a user's own program becomes data-parallel") {
  const Outcome outcome = shell(*this, on_ranks(3, "data_parallel"));
  CHECK_MESSAGE(outcome.status == 0, outcome.out, outcome.err);
}

}  // namespace
}  // namespace weft::test
