#pragma once

#include <weft/models/prepare/encode.hpp>

#include <functional>

namespace weft {

/// Encoded rows whose inputs are made a part at a time. A category of many values then takes one
/// number a row, not one for each value.
struct RowsInParts {
  /// As in a Dataset.
  Tensor y;
  Shard shard;
  std::function<Tensor(Index first, Index last)> x;

  static RowsInParts of(const Dataset& data);
  [[nodiscard]] Index rows() const { return shard.ranks ? shard.total : y.shape()[0]; }
};

/// The same as `encode`. The schema must outlive the result.
RowsInParts encode_in_parts(const Schema& schema, Table table, Targets targets, Notices& notices);

/// Throws if a column that was constant or empty when the schema was made, and so counts for
/// nothing, varies.
void require_constants_to_hold(const Schema& schema, const Table& table);

}  // namespace weft
