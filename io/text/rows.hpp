#pragma once

#include <weft/io/text/layout.hpp>
#include <weft/io/text/records.hpp>

namespace weft {

/// The rows of a delimited file: its records, less the heading and the comments.
class Rows {
 public:
  Rows(Lines& lines, const Layout& layout, const ReadOptions& options);

  /// Goes to the next row, which may be blank; or says that there is none. Throws at one that does
  /// not have the table's columns.
  bool next();
  /// Valid until the next row.
  [[nodiscard]] Cells cells() const { return cells_; }
  [[nodiscard]] Index line() const { return line_; }
  /// Tells of the comments so far, if there were any.
  [[nodiscard]] Notices notices() const;

 private:
  void read_record(std::string_view first_line);
  void require_no_swallowed_rows(const std::vector<std::string>& lines) const;
  void require_regular() const;
  [[nodiscard]] bool is_comment(std::string_view line);
  [[nodiscard]] bool has_width_of_a_row(std::size_t cells) const;

  Lines& lines_;
  const Layout& layout_;
  const ReadOptions& options_;
  RecordParser parser_;
  /// A comment may open a quote and never close it, so it is tried apart.
  std::optional<RecordParser> trial_;
  Cells cells_;
  Index line_ = 0;
  Index comments_ = 0;
  Index first_comment_ = 0;
};

}  // namespace weft
