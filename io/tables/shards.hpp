#pragma once

#include <weft/io/tables/read_table.hpp>

namespace weft {

/// One column of a sharded table, with the rows of all ranks. Every rank must ask for it.
Column whole_column(const Column& local, const Shard& shard);

/// Whether this rank keeps the row of this number as it reads a table.
inline bool is_dealt_here(Index row, const ReadOptions& options) {
  return !options.ranks || row % options.ranks->count() == options.ranks->rank();
}

}  // namespace weft
