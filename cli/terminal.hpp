#pragma once

#include <weft/io/tables/table.hpp>
#include <weft/models/training/stopwatch.hpp>
#include <weft/models/training/summary.hpp>

namespace weft::cli {

/// Results go to standard output. Failing to write them is an Error.
void print_result(std::string_view text);
/// Notices go to standard error.
void print_notices(const Notices& notices);

/// A line on standard error that shows the epoch, the loss and the time left, if that is a
/// terminal.
class ProgressBar {
 public:
  ProgressBar() = default;
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(const Epoch& epoch);

 private:
  Stopwatch stopwatch_;
  double last_drawn_ = 0;
  /// The first report of the current phase, from which the pace is measured.
  Epoch first_;
  double first_time_ = 0;
};

}  // namespace weft::cli
