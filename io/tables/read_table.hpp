#pragma once

#include <weft/io/tables/table.hpp>

#include <optional>

namespace weft {

/// The separator of a file that has one column.
inline constexpr char no_separator = '\0';

/// What to tell `read_table` where a file does not show it.
struct ReadOptions {
  /// Whether the first row names the columns. By default the rows must show it. Without a header
  /// they are x1, x2, ...
  std::optional<bool> header{};
  /// '.' or ','. By default the numbers must show which.
  std::optional<char> decimal_mark{};
  std::string encoding = "UTF-8";  ///< As iconv names it.
  /// Columns to read as text, whatever they seem to hold. Absent ones are ignored.
  std::vector<std::string> categorical{};
  std::vector<std::string> numeric{};  ///< The same for columns to read as numbers.
  /// Texts such as NA or Total that are plain values in a column of text.
  std::vector<std::string> literal{};
  /// Keeps a text column with a great many different values, such as a long series' dates.
  bool keeps_varied_text = false;
  /// For IDX and .npy data: a file with a label for each row.
  std::string labels{};
  /// If given, every rank reads the file and keeps only the rows that are dealt to it.
  std::shared_ptr<const Ranks> ranks{};
  /// Further marks of a missing value. A number such as -200 matches however it is spelled.
  std::vector<std::string> missing{};
  /// ' ' is any run of spaces and tabs. By default the rows must show it.
  std::optional<char> separator{};
  /// Lets a quoted cell span lines that each look like a row.
  bool multiline = false;
  /// Reads a row of empty cells as missing values, so that predictions line up with the file.
  bool keeps_empty_rows = false;
};

/// Reads CSV, TSV, columns parted by spaces, ARFF, libsvm, SOM_PAK, LVQ_PAK, IDX or .npy, gzipped
/// or not. The path "-" is standard input.
Table read_table(const std::string& path, const ReadOptions& options = {});

}  // namespace weft
