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

/// Cuts lines into the trimmed cells of CSV records, with libcsv.
class RecordParser {
 public:
  enum class State : std::uint8_t {
    complete,
    open,       ///< A quoted cell goes on in the next line.
    malformed,  ///< A cell that spans lines does not end at its closing quote.
  };

  explicit RecordParser(char delimiter);

  State feed(std::string_view line);
  /// The cells of the record just completed, valid until the next line is fed. A blank line has
  /// none.
  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }
  /// The bytes fed since the record began.
  [[nodiscard]] Index bytes() const { return bytes_; }

 private:
  bool parse(std::string_view text);

  std::shared_ptr<csv_parser> parser_;
  State state_ = State::complete;
  Index bytes_ = 0;
  std::string text_;
  std::size_t used_ = 0;
  std::vector<std::size_t> ends_;
  std::vector<std::string_view> cells_;
};

inline bool all_empty(std::span<const std::string_view> cells) {
  return std::ranges::all_of(cells, &std::string_view::empty);
}

}  // namespace weft
