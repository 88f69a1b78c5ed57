#pragma once

#include <weft/models/prepare/schema.hpp>

namespace weft {

// Each measures a column on the rows that `used` marks.

/// Its mean is NaN if every value is missing.
Field numeric_field(const Column& column, const std::vector<bool>& used, Scaling scaling);

/// Levels that are all numbers are sorted as numbers. It has none if every value is missing.
Field categorical_field(const Column& column, const std::vector<bool>& used,
                        bool missing_is_a_level);

/// For each level of a text column, the field's level that it matches, or -1. An unknown text
/// matches the only level that is the same number, or that differs from it in case alone.
std::vector<std::int32_t> match_levels(const Field& field, const Column& column);

}  // namespace weft
