#pragma once

#include <weft/io/tables/read_table.hpp>
#include <weft/io/text/sample.hpp>

namespace weft {

/// What stands above the rows of a table.
struct Heading {
  /// One for each column, or none if there is no header.
  std::vector<std::string> names{};
  /// The line of the header, or 0.
  Index line = 0;
  /// The sampled rows of data.
  Records rows{};
  /// The line of the last title above all this, or 0.
  Index last_title = 0;
  /// R leaves the column of row names out of the header. Here it is named "rownames".
  bool has_row_names = false;
};

/// Throws if the first row could be names or data, or if a row of units follows the header.
Heading find_heading(const Sample& sample, const Lines& lines, const ReadOptions& options);

}  // namespace weft
