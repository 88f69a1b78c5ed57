#include <nlohmann/json.hpp>

#include <sys/stat.h>
#include <unistd.h>

#include "command.hpp"

namespace weft::test {
namespace {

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

/// Starts a command, waits until it catches SIGTERM, and after `seconds` more sends it some
/// signals.
std::string signalled(const std::string& command, double seconds, const std::string& signals) {
  return fmt::format(
      "{} & p=$!; until grep -q 'SigCgt.*[4-7c-f]...$' /proc/$p/status; do sleep 0.01; done; sleep "
      "{}; "
      "for s in {}; do kill -$s $p; done; wait $p",
      command, seconds, signals);
}

TEST_CASE_FIXTURE(Workplace, "a signal in the trial run leaves the old model") {
  write_csv(path("large.csv"), blobs(3000, 3, 1));
  const std::string old = write("m", "an older model");
  check_fails(signalled("weft train large.csv --hidden 2000,2000 -o m", 0.5, "TERM"), 143,
              {"m stays as it was"});
  CHECK(contents_of(old) == "an older model");
}

TEST_CASE_FIXTURE(Workplace, "further signals do not cut the saving short") {
  check_contains(
      output_of(signalled("weft train train.csv --epochs 1000000000 -o m", 1, "TERM TERM HUP") +
                " && weft inspect m"),
      {"stop: interrupted"});
}

TEST_CASE_FIXTURE(Workplace, "an output goes through links, and is refused early if it cannot") {
  const std::string train = "weft train train.csv --model linear ";
  check_contains(output_of("mkdir d && ln -s new d/first && ln -s d/first link && " + train +
                           "-o link && test -L link && test -L d/first && weft inspect d/new"),
                 {"linear"});
  check_fails(train + "-o link --report d/new", 2, {"different files"});
  check_fails("ln -s loop loop && " + train + "-o loop", 1, {"cannot write loop"});
  check_fails(train + "-o " + std::string(300, 'n'), 1, {"too long"});
  check_fails(train + "-o /dev/stdout", 2, {"standard output"});
  check_fails(train + "-o /dev/fd/3 3<>d/new", 2, {"other bytes"});
  check_fails(train + "-o m > m", 2, {"standard output"});
  check_contains(output_of(train + "-o /dev/null >/dev/null && " + train +
                           "-o /dev/fd/3 3>&1 >/dev/null | cat > piped && weft inspect piped"),
                 {"linear"});
}

TEST_CASE_FIXTURE(Workplace,
                  "a file that is another user's stays theirs" * doctest::skip(geteuid() != 0)) {
  constexpr uid_t owner = 4321;
  const std::string file = write("m", "old");
  REQUIRE(chown(file.c_str(), owner, owner) == 0);
  REQUIRE(chmod(file.c_str(), 0666) == 0);
  const auto check_written_by = [&](uid_t user, const std::string& bytes) {
    REQUIRE(seteuid(user) == 0);
    CHECK_NOTHROW(write_file(file, bytes));
    REQUIRE(seteuid(0) == 0);
    struct stat status{};
    stat(file.c_str(), &status);
    CHECK(status.st_uid == owner);
    CHECK(contents_of(file) == bytes);
    CHECK(files() == 3);
  };
  check_written_by(0, "by root");
  REQUIRE(chmod(path("").c_str(), 0777) == 0);
  check_written_by(owner + 1, std::string(100'000, 'x'));
  REQUIRE(chmod(path("").c_str(), 0755) == 0);
  check_written_by(owner + 1, "in a closed folder");
}

TEST_CASE_FIXTURE(Workplace, "closed streams lose no results, and raise no noise") {
  check_contains(output_of("printf '0.5,1\\n2.5,0\\n1.5,1\\n' | weft train - --model linear -o m "
                           "2>&- && weft inspect m"),
                 {"accuracy", "x1"});
  write_csv(path("large.csv"), blobs(20'000, 3, 1));
  const Outcome outcome = shell(*this,
                                "weft train train.csv --model linear -o m >/dev/null && weft "
                                "predict m large.csv | head -c 10");
  CHECK(outcome.out == "prediction");
  CHECK(outcome.err.empty());
  check_fails("weft predict m test.csv >&-", 1, {"standard output"});
}

}  // namespace
}  // namespace weft::test
