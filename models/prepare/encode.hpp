#pragma once

#include <weft/models/prepare/dataset.hpp>
#include <weft/models/prepare/schema.hpp>

#include <functional>

namespace weft {

/// What `encode` does with the target columns.
enum class Targets : std::uint8_t {
  unused,    ///< It does not read them.
  optional,  ///< Every row stays, and a target that is missing is -1 or NaN.
  required,  ///< Rows without one are left out and counted.
};

/// Columns are found by name. Moving the table in frees each column as soon as it is encoded.
Dataset encode(const Schema& schema, Table table, Targets targets, Notices& notices);

}  // namespace weft
