#pragma once

#include <weft/io/input_file.hpp>

namespace weft {

/// The lines of a text file in UTF-8, whatever its line ends, and without a byte order mark.
class Lines {
 public:
  /// `encoding` is a name that iconv knows.
  Lines(InputFile& file, const std::string& encoding);

  /// The next line, valid until the one after is read. A comment need not be valid UTF-8, so what
  /// follows one of `marks` is not checked.
  std::optional<std::string_view> next(std::string_view marks = "");
  /// Checks a part of the latest line that turned out to be no comment.
  void require_text(std::string_view part) const;
  /// The number of the latest line, from 1.
  [[nodiscard]] Index number() const { return number_; }
  [[nodiscard]] const std::string& name() const { return file_->name(); }
  /// "data.csv line 7".
  [[nodiscard]] std::string place(Index line) const;

  /// Makes `text`, which must be the latest lines, the next to be read again.
  void put_back(const std::string& text);

 private:
  bool refill();
  void decode(bool is_last);
  [[noreturn]] void refuse_bytes(Index line) const;
  void unify_line_ends(std::size_t from);

  InputFile* file_;
  std::string encoding_;
  std::shared_ptr<void> converter_;
  std::string undecoded_;
  std::string text_;
  std::size_t start_ = 0;
  Index number_ = 0;
  Index blank_run_ = 0;
  bool after_return_ = false;
  /// Each byte that is not text has become a zero.
  bool has_bad_bytes_ = false;
};

}  // namespace weft
