#pragma once

#include <weft/io/text/column_builder.hpp>

namespace weft {

/// What the first lines of a CSV file show about all of it.
struct CsvLayout {
  char delimiter = ',';
  /// The line on which the first row of data starts.
  Index first_data_line = 1;
  /// The fewest cells that a row may have; the columns after them have no names.
  std::size_t width = 0;
  std::vector<ColumnBuilder> columns{};
  std::vector<bool> has_name{};
  double bytes_per_row = 1;
  Notices notices{};
};

/// Studies the first lines, and puts them back. It throws if they can be read in two ways.
CsvLayout study_csv(Lines& lines, const ReadOptions& options);

}  // namespace weft
