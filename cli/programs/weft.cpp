// The `weft` command. MPI and ONNX are in programs of their own, so that it never waits for their
// libraries to load.

#include <unistd.h>

#include <filesystem>

#include "../commands.hpp"
#include "../launcher.hpp"

namespace {

/// Becomes the program `name` that lies beside this one.
[[noreturn]] void hand_over(const char* name, const char* component, char** words) {
  std::error_code unknown;
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe", unknown);
  execvp((self.parent_path() / name).c_str(), words);
  weft::fail("this Weft was built without {}", component);
}

}  // namespace

int main(int count, char** words) {
  return weft::cli::guarded_main(count, words, [&](const weft::cli::Arguments& arguments) {
    if (arguments.command == "train" && weft::cli::find_launch())
      hand_over("weft-mpi", "MPI; install libopenmpi-dev and build it again", words);
    if (arguments.command == "export")
      hand_over("weft-onnx", "ONNX; install libonnx-dev and libprotobuf-dev, and build it again",
                words);
    weft::cli::run_command(arguments);
  });
}
