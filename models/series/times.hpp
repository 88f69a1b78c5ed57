#pragma once

#include <weft/io/tables/table.hpp>

namespace weft {

/// A column's times, as numbers that rise with them.
struct Timeline {
  std::vector<double> times;
  /// The same on each calendar that they fit, such as months or working days. A series has no
  /// gaps if its steps are even on one of them.
  std::vector<std::vector<double>> calendars;
};

/// Reads numbers, or dates with or without a time of day. Where day and month could be swapped,
/// it gives each reading. A value that is neither is an error.
std::vector<Timeline> read_times(const Column& column);

/// The option that takes the rows as they come, for a message.
std::string without_times();

}  // namespace weft
