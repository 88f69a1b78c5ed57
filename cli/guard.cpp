#include <weft/graph/run/parallel.hpp>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <thread>

#include "commands.hpp"

namespace weft::cli {
namespace {

namespace fs = std::filesystem;

/// Refuses an output that would replace an input, and tries each path now rather than after the
/// work.
void check_paths(const Arguments& arguments) {
  if (arguments.data == "-" && arguments.test == "-")
    throw SettingError("only one table can come from standard input");
  if (arguments.report == "-" || (arguments.output == "-" && arguments.command != "predict")) {
    throw SettingError("a model or a report cannot go to standard output; name a file");
  }
  if (!arguments.report.empty() && !arguments.output.empty() &&
      fs::weakly_canonical(fs::absolute(arguments.report)) ==
          fs::weakly_canonical(fs::absolute(arguments.output))) {
    throw SettingError("the model and the report need different files");
  }
  for (const std::string* output : {&arguments.output, &arguments.report}) {
    if (output->empty() || *output == "-" || fs::is_fifo(*output)) continue;
    // A resumed model may replace the file that it came from.
    const bool renews = output == &arguments.output && arguments.command == "train";
    for (const std::string& input :
         {arguments.data, arguments.test, arguments.read.labels, arguments.test_labels,
          arguments.start, arguments.rules_file, renews ? "" : arguments.model_file}) {
      std::error_code absent;
      if (fs::is_regular_file(*output) &&
          fs::equivalent(*output, input == "-" ? "/dev/stdin" : input, absent)) {
        throw SettingError(
            fmt::format("{} is also an input, and would be lost; write to another file", *output));
      }
    }
    const OutputFile trial(*output);
  }
  if (!arguments.test.empty() && arguments.test != "-" && !fs::exists(arguments.test))
    fail("cannot open {}: there is no such file", arguments.test);
}

}  // namespace

int guarded_main(int count, char** words, const std::function<void(const Arguments&)>& run,
                 bool first) {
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
  } catch (const SettingError& error) {
    return complain(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return complain("there is not enough memory", 1);
  } catch (const std::exception& error) {
    return complain(error.what(), 1);
  }
}

}  // namespace weft::cli
