#pragma once

#include <weft/io/text/lines.hpp>
#include <weft/io/text/missing_marks.hpp>

#include <unordered_map>

namespace weft {

enum class Holds : std::uint8_t {
  unknown,  ///< The first value will tell.
  numbers,
  text,
};

/// Which numbers the first lines have not shown how to read. Each is a fault where it occurs.
enum class Doubt : std::uint8_t {
  none,
  decimal_mark,  ///< Those that the other mark would change, such as 1.234 and 1,234.
  grouping,      ///< Only those of them that lack the column's mark.
  list,          ///< Those with a comma, which may part two numbers.
};

/// What is decided of a column before its cells are read.
struct ColumnPlan {
  std::string name;
  Holds holds = Holds::unknown;
  char decimal_mark = '.';
  Doubt doubt = Doubt::none;
  /// The format has its own way to mark a missing text, so NA and its like are values.
  bool takes_text_as_it_is = false;
  /// The options say what it holds.
  bool is_asked_for = false;
  bool keeps_varied_text = false;
};

/// Gathers one column from its cells. A cell that does not fit makes the column faulty.
class ColumnBuilder {
 public:
  ColumnBuilder(const Lines& lines, const MissingMarks& marks, ColumnPlan plan);

  void reserve(Index rows);
  void add(std::string_view cell, Index line);
  /// It notes any unusual mark that it took for a missing number.
  Column finish(Notices& notices) &&;

 private:
  struct Hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const {
      return std::hash<std::string_view>()(text);
    }
  };

  void decide_by(std::string_view cell);
  void add_number(std::string_view cell, Index line);
  void add_other_than_number(std::string_view cell, Index line);
  /// Why a number cannot be trusted, or nothing.
  [[nodiscard]] std::string doubt_about(std::string_view cell, double value) const;
  void add_text(std::string_view cell, Index line);
  void refuse(std::string_view cell, Index line, std::string_view reason);
  void give_up(Column::Kind kind, Index line, const std::string& reason);

  const Lines* lines_;
  const MissingMarks* marks_;
  ColumnPlan plan_;
  std::optional<std::string_view> unit_;
  std::string first_gap_mark_;
  Index size_ = 0;
  std::vector<double> numbers_;
  std::vector<std::int32_t> codes_;
  std::unordered_map<std::string, std::int32_t, Hash, std::equal_to<>> levels_;
  Index level_bytes_ = 0;
  Column::Kind fault_kind_ = Column::Kind::faulty;
  std::string fault_;
};

}  // namespace weft
