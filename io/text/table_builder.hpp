#pragma once

#include <weft/io/text/column_builder.hpp>

namespace weft {

/// Throws if this many rows and columns are past the limits.
void require_table_size(const Lines& lines, Index rows, Index columns);

/// Gathers a table from the cells of a text file, in any format.
class TableBuilder {
 public:
  /// The options overrule the plans of the columns that they name. Throws if two have one name.
  TableBuilder(const Lines& lines, std::vector<ColumnPlan> plans, const ReadOptions& options);
  TableBuilder(const TableBuilder&) = delete;
  TableBuilder& operator=(const TableBuilder&) = delete;
  ~TableBuilder() = default;

  [[nodiscard]] std::span<ColumnBuilder> columns() { return columns_; }
  /// `rows` counts those of all ranks.
  Table finish(Index rows) &&;

 private:
  const ReadOptions& options_;
  MissingMarks marks_;
  std::vector<ColumnBuilder> columns_;
};

}  // namespace weft
