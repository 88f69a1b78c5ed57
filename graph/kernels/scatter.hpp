#pragma once

// Loops over rows that indices name. Every index is in range, which `index_check` sees to.

#include <weft/graph/type.hpp>

namespace weft {

/// `rows` rows of `width` elements, each of which belongs to one of a table's `table_rows`.
struct ScatterLayout {
  Index table_rows = 0;
  Index width = 0;
  Index rows = 0;

  /// For `RowLoops::add`.
  [[nodiscard]] Index scratch_bytes(DType dtype) const;
};

/// The rows that belong to row i of a table are order[starts[i]] up to order[starts[i + 1]].
struct RowGroups {
  const std::int32_t* starts = nullptr;
  const std::int32_t* order = nullptr;
  /// If not null, those rows are in turn these of another table.
  const std::int32_t* sources = nullptr;
};

/// A stable counting sort. It writes `table_rows` + 1 starts, and right after them the order.
RowGroups group_rows(const std::int32_t* indices, Index rows, Index table_rows, std::int32_t* to);

/// Copies indices, and says whether all are from 0 to `last`.
using IndexCheck = bool (*)(const std::int32_t* from, Index count, std::int32_t last,
                            std::int32_t* to);
IndexCheck index_check();

struct RowLoops {
  void (*gather)(const ScatterLayout& layout, const void* table, const std::int32_t* indices,
                 void* rows);
  /// The same with the indices from last to first.
  void (*reverse)(const ScatterLayout& layout, const void* table, void* rows);
  /// Adds each row to the table.
  void (*add)(const ScatterLayout& layout, const void* rows, const std::int32_t* indices,
              void* table, std::byte* scratch);
  /// Writes the table that `add` would make of zeros, a row of it at a time. `totals` has room for
  /// one of those.
  void (*sum_groups)(const ScatterLayout& layout, const void* rows, const RowGroups& groups,
                     void* table, double* totals);
  /// Adds one row to another. They are not empty.
  void (*add_run)(const void* from, Index count, void* to);
};

/// Only `gather` and `reverse` take i32.
RowLoops row_loops(DType dtype);

}  // namespace weft
