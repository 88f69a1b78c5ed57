#pragma once

#include <weft/io/tables/table.hpp>

namespace weft {

/// One column of a sharded table, with the rows of all ranks. Every rank must ask for it.
Column whole_column(const Column& local, const Shard& shard);

}  // namespace weft
