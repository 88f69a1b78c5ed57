#pragma once

#include <weft/io/table.hpp>

#include <optional>

namespace weft {

struct ReadOptions {
  /// Whether the first row of a CSV file names the columns. By default it must, and a file that
  /// seems to start with data is an error. Without one they are x1, x2, ...
  std::optional<bool> header{};
  /// '.' or ','. By default the numbers must show which.
  std::optional<char> decimal_mark{};
  std::string encoding = "UTF-8";
  /// Columns to read as text, or as numbers, whatever they seem to hold. Absent ones are ignored.
  std::vector<std::string> categorical{};
  std::vector<std::string> numeric{};
  /// Texts such as NA or Total that are plain values in a column of text.
  std::vector<std::string> literal{};
  /// Keeps a text column with a great many different values, such as a long series' dates.
  bool keeps_varied_text = false;
  /// For IDX and .npy data: a file with a label for each row.
  std::string labels{};
  /// If given, every rank reads the file and keeps only the rows that are dealt to it.
  std::shared_ptr<const Ranks> ranks{};

  [[nodiscard]] bool keeps(Index row) const {
    return !ranks || row % ranks->count() == ranks->rank();
  }
};

/// Reads CSV, TSV, ARFF, IDX or .npy, gzipped or not. The path "-" is standard input.
Table read_table(const std::string& path, const ReadOptions& options = {});

}  // namespace weft
