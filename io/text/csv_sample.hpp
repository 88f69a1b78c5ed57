#pragma once

#include <weft/io/text/lines.hpp>

#include <vector>

namespace weft {

struct SampledRecord {
  Index line = 0;
  std::vector<std::string> cells{};

  /// An empty text past the last cell.
  [[nodiscard]] std::string_view cell(std::size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
  }
};

/// The first records of a CSV file that are not blank.
struct CsvSample {
  char delimiter = ',';
  std::vector<SampledRecord> records{};
  /// The commonest number of cells.
  std::size_t width = 0;
  Index bytes = 0;
};

/// Reads about a megabyte, and puts it back. The delimiter is the one that an opening "sep=" line
/// names, or else the one of tab, semicolon, bar and comma that gives the most regular rows.
CsvSample sample_csv(Lines& lines);

}  // namespace weft
