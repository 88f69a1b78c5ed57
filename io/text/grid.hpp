#pragma once

#include <string>
#include <vector>

namespace weft {

/// Rows of cells.
using Grid = std::vector<std::vector<std::string>>;

/// Indented lines for a terminal, with the first `text_columns` columns to the left and the rest to
/// the right.
std::string aligned(const Grid& grid, std::size_t text_columns = 1);

/// A number to a few significant digits.
std::string rounded(double number, int precision = 5);

}  // namespace weft
