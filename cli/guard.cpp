#include <weft/graph/run/parallel.hpp>
#include <weft/io/text/option_names.hpp>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <thread>

#include "commands.hpp"

namespace weft::cli {
namespace {

namespace fs = std::filesystem;

/// A closed standard stream would go to the next file that is opened, and notices into a model. Its
/// place is taken by one that is open the wrong way, so that using it still fails.
void reserve_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) == -1)
      open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

/// Whether what is printed on `stream` would land in the file at `path`.
bool is_printed_to(const std::string& path, int stream) {
  struct stat file{};
  struct stat printed{};
  return stat(path.c_str(), &file) == 0 && fstat(stream, &printed) == 0 &&
         file.st_dev == printed.st_dev && file.st_ino == printed.st_ino &&
         (!S_ISCHR(file.st_mode) || isatty(stream) == 1);
}

/// Whether a pipe has lost its reader.
bool is_closed(int stream) {
  pollfd state{stream, POLLOUT, 0};
  return poll(&state, 1, 0) == 1 && (state.revents & (POLLERR | POLLHUP)) != 0;
}

/// Predictions may follow other text, but a model or a report must be all that its file holds.
void refuse_mixing(const Arguments& arguments, const std::string& path) {
  if (arguments.command == "predict" || path.empty()) return;
  const bool gets_results =
      path == "-" || is_printed_to(path, STDOUT_FILENO) || is_printed_to(path, STDERR_FILENO);
  if (gets_results && arguments.command != "export")
    throw SettingError(
        "a model or a report cannot go to standard output or standard error; name another file");
  std::error_code unknown;
  if (path != "-" && is_stream(path) && fs::is_regular_file(path, unknown) &&
      !fs::is_empty(path, unknown))
    throw SettingError(
        fmt::format("{} is an open file with other bytes in it; name the file itself", path));
}

/// Refuses an output that would replace an input, and tries each path now rather than after the
/// work.
void check_paths(const Arguments& arguments) {
  if (arguments.data == "-" && arguments.test == "-")
    throw SettingError("only one table can come from standard input");
  refuse_mixing(arguments, arguments.output);
  refuse_mixing(arguments, arguments.report);
  if (!arguments.report.empty() && !arguments.output.empty() &&
      fs::weakly_canonical(behind_links(arguments.report)) ==
          fs::weakly_canonical(behind_links(arguments.output))) {
    throw SettingError("the model and the report need different files");
  }
  std::error_code unknown;
  for (const std::string* output : {&arguments.output, &arguments.report}) {
    if (output->empty() || *output == "-" || fs::is_fifo(*output, unknown)) continue;
    // A resumed model may replace the file that it came from.
    const bool renews = output == &arguments.output && arguments.command == "train";
    for (const std::string& input :
         {arguments.data, arguments.test, arguments.read.labels, arguments.test_labels,
          arguments.start, arguments.rules_file, renews ? "" : arguments.model_file}) {
      if (fs::is_regular_file(*output, unknown) &&
          fs::equivalent(*output, input == "-" ? "/dev/stdin" : input, unknown)) {
        throw SettingError(
            fmt::format("{} is also an input, and would be lost; write to another file", *output));
      }
    }
    write_unbroken(*output, [&] { const OutputFile trial(*output); });
  }
  if (!arguments.test.empty() && arguments.test != "-" && !fs::exists(arguments.test))
    fail("cannot open {}: there is no such file", arguments.test);
}

}  // namespace

int guarded_main(int count, char** words, const std::function<void(const Arguments&)>& run,
                 bool first) {
  reserve_standard_streams();
  name_options_as_flags();
  // Let writes fail with an error, so that it is reported and temporary files are removed.
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
  const auto complain = [&](const char* message, int status) {
    if (!first)
      std::this_thread::sleep_for(
          std::chrono::seconds(3));  // mpirun ends this rank if the first fails.
    static_cast<void>(std::fprintf(stderr, "weft: %s\n", message));
    return status;
  };
  try {
    const std::optional<Arguments> arguments = parse_arguments(count, words, first);
    if (!arguments) return 0;
    if (first) check_paths(*arguments);
    with_threads(arguments->threads, [&] { run(*arguments); });
    return 0;
  } catch (const ClosedPipe& error) {
    return is_closed(STDOUT_FILENO) ? 128 + SIGPIPE : complain(error.what(), 1);
  } catch (const Interrupted& error) {
    return complain(error.what(), Interrupted::status());
  } catch (const SettingError& error) {
    return complain(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return complain("there is not enough memory", 1);
  } catch (const std::exception& error) {
    return complain(error.what(), 1);
  }
}

}  // namespace weft::cli
