#pragma once

#include <weft/graph/shape.hpp>

/// Input past any of these is refused as soon as it is seen.
namespace weft::limits {

inline constexpr Index columns = 100'000;
inline constexpr Index cells = Index{1} << 30;
inline constexpr Index cell_bytes = Index{1} << 20;
inline constexpr Index row_bytes = Index{1} << 25;
inline constexpr Index blank_lines_in_a_row = 2'000'000;
/// After gzip is undone.
inline constexpr Index file_bytes = Index{1} << 34;
/// Past this, a text column that was not asked for by name is not kept.
inline constexpr Index levels = 65'536;

}  // namespace weft::limits
