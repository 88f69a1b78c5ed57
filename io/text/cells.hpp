#pragma once

#include <optional>
#include <string_view>

namespace weft {

/// Whether a cell is empty or one of ?, NA, N/A, #N/A, NaN and NULL.
bool is_missing_mark(std::string_view cell);

/// Whether a cell says "Total" or the like.
bool is_total_label(std::string_view cell);

struct Number {
  double value;
  /// A currency sign, "%", or nothing. A percentage has been divided by 100.
  std::string_view unit{};
};

/// A finite number as people write it: with a sign or in brackets, an exponent, a unit, and its
/// thousands grouped by spaces, apostrophes or the mark that is not `decimal_mark`.
std::optional<Number> parse_number(std::string_view cell, char decimal_mark = '.');

/// Whether a cell is a number with either decimal mark.
bool is_number(std::string_view cell);

/// Whether a cell starts like 2024-03, 2024-03-01, 1/3/24, 01.03.2024 or 1-Mar-2024.
bool looks_like_date(std::string_view cell);

}  // namespace weft
