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
  const int status = std::system(script.c_str());  // NOLINT(cert-env33-c, concurrency-mt-unsafe)
  return {WEXITSTATUS(status), contents_of(folder.path(".out")), contents_of(folder.path(".err"))};
}

}  // namespace weft::test
