#pragma once

#include "support.hpp"

namespace weft::test {

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

/// Runs a shell line in `folder`, in which "weft" is the command that was built.
inline Outcome shell(const Folder& folder, const std::string& line) {
  const std::string script =
      fmt::format("cd '{}' && PATH=\"$(dirname '{}'):$PATH\" && ({}) >.out 2>.err", folder.path(""),
                  WEFT_COMMAND, line);
  const int status = std::system(script.c_str());  // NOLINT(bugprone-command-processor)
  return {WEXITSTATUS(status), contents_of(folder.path(".out")), contents_of(folder.path(".err"))};
}

/// A folder with two small tables.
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

}  // namespace weft::test
