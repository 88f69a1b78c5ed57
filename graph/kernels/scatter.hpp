#pragma once

#include <weft/graph/type.hpp>

namespace weft {

/// `rows` rows of `width` elements, each to be added to one of a table's `table_rows`.
struct ScatterLayout {
  Index table_rows = 0;
  Index width = 0;
  Index rows = 0;

  [[nodiscard]] Index scratch_bytes(DType dtype) const;
};

/// Every index is in range.
using ScatterFunction = void (*)(const ScatterLayout& layout, const void* rows,
                                 const std::int32_t* indices, void* table, std::byte* scratch);

ScatterFunction scatter_function(DType dtype);

}  // namespace weft
