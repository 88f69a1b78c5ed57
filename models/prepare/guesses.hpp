#pragma once

// What a column seems to be, from its values and its name.

#include <weft/models/prepare/schema.hpp>

namespace weft {

/// Up to 20 whole numbers that repeat; or up to 1000 that count up from 0 or 1 about equally often.
bool looks_like_classes(const Column& column);

/// Whole numbers that never repeat, under a name such as "id", "customer_id" or "PassengerId".
bool looks_like_identifiers(const Column& column);

/// Whether it runs 0, 1, 2, ... or 1, 2, 3, ..., but for a few rows that were deleted. In a table
/// that is sorted by its target, such a column gives the target away. Fewer than five rows might do
/// so by chance.
bool counts_the_rows(const Column& column);

/// Points out levels that may be slips of the keyboard.
void note_odd_levels(const Field& field, bool is_target, Notices& notices);

/// Points out numbers that will mislead a model: row numbers in another order, outliers that dwarf
/// the rest, and differences that f32 cannot hold.
void note_odd_numbers(const Field& field, const Column& column, Notices& notices);

}  // namespace weft
