#pragma once

#include <weft/io/output_file.hpp>

#include "arguments.hpp"
#include "printing.hpp"
#include "signals.hpp"
#include "terminal.hpp"

namespace weft::cli {

void run_command(const Arguments& arguments);

void train(const Arguments& arguments);

/// Parses the command line and calls `run`. It reports any failure, and returns the exit status.
/// A rank that is not the `first` lets the first report a failure that they share.
int guarded_main(int count, char** words, const std::function<void(const Arguments&)>& run,
                 bool first = true);

/// Writes a file so that no signal cuts it short.
inline void write_output(const std::string& path, std::string_view bytes) {
  write_unbroken(path, [&] { write_file(path, bytes); });
}

/// Prints results, as JSON if that was asked for.
template <class Subject>
void print(const Arguments& arguments, const Subject& subject) {
  print_result(arguments.json ? as_json(subject) : as_text(subject));
}

/// Does what remains, and prints the results. If that fails, the work was not in vain, so they are
/// printed all the same; but JSON stands for success.
template <class Subject>
void then_print(const Arguments& arguments, const Subject& subject,
                const std::function<void()>& rest) {
  try {
    rest();
  } catch (const std::runtime_error&) {
    if (!arguments.json) print(arguments, subject);
    throw;
  }
  print(arguments, subject);
}

}  // namespace weft::cli
