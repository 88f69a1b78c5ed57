#pragma once

#include <weft/io/text/column_builder.hpp>

namespace weft {

/// What the first lines of a text file show about all of it.
struct Layout {
  enum class Format : std::uint8_t { arff, libsvm, pak, delimited };

  Format format = Format::delimited;
  /// For the user, unless it is what anyone would take for granted.
  Notices notices{};

  // The rest is for delimited files, since the others describe themselves.

  char separator = ',';
  /// The line of the header, or 0, and the first on which a row may start.
  Index header_line = 0;
  Index first_data_line = 1;
  /// The fewest cells that a row may have; the columns after them have no names.
  std::size_t width = 0;
  std::vector<ColumnPlan> columns{};
  /// Whether each column stays even if it is empty.
  std::vector<bool> is_declared{};
  double bytes_per_row = 1;
};

/// The one place that decides how a text file is read: its format, its separator, its header and
/// what its columns hold. It leaves the lines unread, and throws if they can be read in two ways.
Layout decide_layout(Lines& lines, const ReadOptions& options);

}  // namespace weft
