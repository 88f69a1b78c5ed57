#pragma once

#include <weft/io/tables/table.hpp>

namespace weft {

/// Values in time order.
struct Series {
  std::string name = "value";    ///< Its column's.
  std::vector<double> values{};  ///< The oldest first.
  Notices notices{};             ///< What reading it had to assume.
};

/// Which columns `read_series` takes.
struct SeriesOptions {
  /// By default the last that does not hold times.
  std::string column{};
  /// One column, or several as in "year,month". By default a column of dates, or those named like
  /// "year". "none" takes the rows as they come.
  std::string time{};
  /// Takes the values as consecutive even where their times are not evenly spaced.
  bool allow_gaps = false;
};

/// Puts a column in the order of its times. A missing value, a repeated time or a gap is an error.
Series read_series(const Table& table, const SeriesOptions& options = {});

/// Keeps a value only when it has moved by more than `threshold` since the last one kept.
std::vector<double> sample_ticks(std::span<const double> values, double threshold);

/// What a forecaster reads of each step.
enum class Window : std::uint8_t {
  values,   ///< The value itself.
  changes,  ///< Its difference from the one before.
  signs,  ///< Of the changes. The inputs are 1, 0 or -1, and the target is "up", "level" or "down".
};

/// "values", "changes" or "signs".
std::string to_string(Window window);

/// A row for each of `values` from position `first` on. Its target "next" is that step, and its
/// columns "lag1", "lag2", ... are the `lags` steps before.
Table sliding_windows(std::span<const double> values, Index lags, Window window, Index first);

}  // namespace weft
