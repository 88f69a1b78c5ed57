#pragma once

#include <weft/io/text/layout.hpp>

namespace weft {

/// Reads cells parted by a separator. `bytes`, the size of the file if it is known, saves growing
/// the columns.
Table read_delimited(Lines& lines, const Layout& layout, const ReadOptions& options,
                     std::optional<Index> bytes);

}  // namespace weft
