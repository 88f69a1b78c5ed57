#pragma once

#include <weft/io/read_table.hpp>
#include <weft/io/text/lines.hpp>

#include <set>
#include <unordered_map>

namespace weft {

/// What ReadOptions says of columns, made quick to look up.
struct ColumnWishes {
  explicit ColumnWishes(const ReadOptions& options);

  /// Names are in lower case.
  std::set<std::string> as_text;
  std::set<std::string> as_numbers;
  std::vector<std::string> literal;
  bool keeps_varied_text;
};

/// Gathers one column from its cells. A cell that does not fit makes the column faulty.
class ColumnBuilder {
 public:
  enum class Holds : std::uint8_t {
    unknown,  ///< The first value will tell.
    numbers,
    text,
  };

  /// `wishes` overrides `holds` for the columns that it names.
  ColumnBuilder(const Lines& lines, std::string name, Holds holds, const ColumnWishes& wishes);

  /// If `in_doubt`, a number that the other mark would change is a fault.
  void set_decimal_mark(char mark, bool in_doubt);
  void reserve(Index rows);
  /// In a column of text, takes `text` as a value even if it usually marks a missing one.
  void take_literally(const std::string& text);

  void add(std::string_view cell, Index line);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_blank() const { return !has_values_; }
  Column finish() &&;

 private:
  struct Hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const {
      return std::hash<std::string_view>()(text);
    }
  };

  void add_number(std::string_view cell, Index line);
  void add_text(std::string_view cell, Index line);
  void give_up(Column::Kind kind, Index line, const std::string& reason);

  const Lines* lines_;
  std::string name_;
  Holds holds_;
  std::set<std::string, std::less<>> literal_marks_;
  bool named_ = false;
  bool unbounded_ = false;
  char mark_ = '.';
  bool mark_in_doubt_ = false;
  std::optional<std::string_view> unit_;
  bool has_values_ = false;
  Index size_ = 0;
  std::vector<double> numbers_;
  std::vector<std::int32_t> codes_;
  std::unordered_map<std::string, std::int32_t, Hash, std::equal_to<>> levels_;
  Index level_bytes_ = 0;
  Column::Kind fault_kind_ = Column::Kind::faulty;
  std::string fault_;
};

/// Throws if this many rows and columns are past the limits.
void require_table_size(const Lines& lines, Index rows, Index columns);

/// Throws if two columns have one name.
Table finish_table(const Lines& lines, std::vector<ColumnBuilder> builders);

}  // namespace weft
