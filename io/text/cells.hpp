#pragma once

#include <optional>
#include <string_view>

namespace weft {

/// Whether a cell is empty or one of ?, NA, N/A, #N/A, NaN and NULL.
bool is_missing_mark(std::string_view cell);

/// Whether a cell marks a missing value among numbers, as ".", "-", "***" and "None" do, although
/// it may be a plain value among texts.
bool is_gap_mark(std::string_view cell);

/// Whether a cell is one of a spreadsheet's errors, such as #DIV/0! or ####.
bool is_error_value(std::string_view cell);

/// Whether a cell says "Total" or the like.
bool is_total_label(std::string_view cell);

struct Number {
  double value;
  /// A currency sign, "%", or nothing. A percentage has been divided by 100.
  std::string_view unit{};
};

/// A finite number as people write it: with a sign before it, a minus after it or brackets around
/// it, an exponent, a unit, and its thousands grouped by spaces, apostrophes or the mark that is
/// not `decimal_mark`.
std::optional<Number> parse_number(std::string_view cell, char decimal_mark = '.');

/// Whether a cell is a number with either decimal mark.
bool is_number(std::string_view cell);

/// Whether a cell is neither a number nor a mark of a missing one.
bool is_word(std::string_view cell);

/// Whether a cell is a whole number with more digits than a double can keep.
bool is_long_integer(std::string_view cell);

/// Whether a cell starts like 2024-03, 2024-03-01, 1/3/24, 01.03.2024 or 1-Mar-2024.
bool looks_like_date(std::string_view cell);

}  // namespace weft
