#pragma once

#include <weft/io/text/lines.hpp>

#include <span>
#include <vector>

namespace weft {

/// What a comment in a table may start with.
inline constexpr std::string_view comment_marks = "#%";

/// Whether a line is shaped like a comment: "# a", "% a", "##" or a mark alone, and among spaces
/// "%a". Whether it is one depends on the table, and "#a" may be one too.
bool is_remark(std::string_view line, char separator);

/// Whether a line is like "----+----", which some programs draw under a header.
bool is_rule(std::string_view line);

/// The first lines of a file, by which its layout is decided.
using FirstLines = std::vector<std::string>;

/// Reads about a megabyte, and puts it back.
FirstLines peek_first_lines(Lines& lines);

struct SampledRecord {
  Index line = 0;
  std::vector<std::string> cells{};
  bool starts_with_quote = false;
  /// For a remark: its commas have spaces after them.
  bool reads_like_prose = false;

  /// An empty text past the last cell.
  [[nodiscard]] std::string_view cell(std::size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
  }
};

using Records = std::span<const SampledRecord>;

/// The first lines as one separator cuts them, without the blank ones.
struct Sample {
  char separator = ',';
  Index skipped_lines = 0;
  std::vector<SampledRecord> records{};
  /// A remark just above all records that has their width, and so may be a header.
  std::optional<SampledRecord> remark{};
  /// The commonest number of cells.
  std::size_t width = 0;
  Index bytes = 0;
  /// By a quote that does not close.
  bool is_cut_short = false;

  /// The records from the first one of the usual width on.
  [[nodiscard]] Records body() const;
};

Sample cut_sample(const FirstLines& lines, char separator, std::size_t skipped_lines = 0);

}  // namespace weft
