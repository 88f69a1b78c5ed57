#pragma once

#include <weft/io/output_file.hpp>

#include "arguments.hpp"
#include "printing.hpp"
#include "terminal.hpp"

namespace weft::cli {

void run_command(const Arguments& arguments);

void train(const Arguments& arguments);

/// Parses the command line and calls `run`. It reports any failure, and returns the exit status.
/// A rank that is not the `first` lets the first report a failure that they share.
int guarded_main(int count, char** words, const std::function<void(const Arguments&)>& run,
                 bool first = true);

/// Prints results, as JSON if that was asked for.
template <class Subject>
void print(const Arguments& arguments, const Subject& subject) {
  print_result(arguments.json ? as_json(subject) : as_text(subject));
}

}  // namespace weft::cli
