#pragma once

#include <weft/graph/shape.hpp>

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;

namespace weft {

using Cells = std::span<const std::string_view>;

/// Cuts lines into the trimmed cells of records. A separator of ' ' stands for any run of spaces
/// and tabs; the others are CSV's, and libcsv does the work.
class RecordParser {
 public:
  enum class State : std::uint8_t {
    complete,
    open,       ///< A quoted cell goes on in the next line.
    malformed,  ///< A quoted cell does not end at a closing quote.
  };

  explicit RecordParser(char separator);

  State feed(std::string_view line);
  /// The cells of the record just completed, valid until the next line is fed. A blank line has
  /// none.
  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }
  /// The bytes fed since the record began.
  [[nodiscard]] Index bytes() const { return bytes_; }

 private:
  bool parse(std::string_view text);
  bool cut_at_spaces(std::string_view line);

  char separator_;
  std::shared_ptr<csv_parser> parser_;
  State state_ = State::complete;
  Index bytes_ = 0;
  std::string text_;
  std::size_t used_ = 0;
  std::vector<std::size_t> ends_;
  std::vector<std::string_view> cells_;
};

/// Takes the next run of characters other than spaces and tabs; it is empty at the end.
std::string_view take_word(std::string_view& text);

inline bool all_empty(Cells cells) { return std::ranges::all_of(cells, &std::string_view::empty); }

}  // namespace weft
