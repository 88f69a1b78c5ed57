#include <weft/graph/run/parallel.hpp>

#include <csignal>
#include <cstdio>

#include "commands.hpp"

namespace {

int complain(const char* message, int status) {
  static_cast<void>(std::fprintf(stderr, "weft: %s\n", message));
  return status;
}

}  // namespace

int main(int count, char** words) {
  // Let writes fail with an error, so that it is reported and temporary files are removed.
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
  try {
    const auto parsed = weft::cli::parse_arguments(count, words);
    if (const int* status = std::get_if<int>(&parsed)) return *status;
    const auto& arguments = std::get<weft::cli::Arguments>(parsed);
    weft::with_threads(arguments.threads, [&] { weft::cli::run_command(arguments); });
    return 0;
  } catch (const weft::SettingError& error) {
    return complain(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return complain("there is not enough memory", 1);
  } catch (const std::exception& error) {
    return complain(error.what(), 1);
  }
}
