#pragma once

#include <weft/io/tables/read_table.hpp>

namespace weft {

/// What the options `missing` and `literal` say of cells.
class MissingMarks {
 public:
  explicit MissingMarks(const ReadOptions& options);

  /// Whether the options name this text, or a number of the same value.
  [[nodiscard]] bool is_named(std::string_view cell) const;
  [[nodiscard]] bool is_code(double number) const;
  /// Whether two codes would be this number if the comma between them were its decimal mark.
  [[nodiscard]] bool is_cut_code(double number) const;
  [[nodiscard]] bool is_literal(std::string_view cell) const;

 private:
  std::vector<std::string> texts_;
  std::vector<double> codes_;
  std::vector<double> cut_codes_;
  std::vector<std::string> literal_;
};

}  // namespace weft
