#pragma once

#include <weft/models/prepare/schema.hpp>

namespace weft {

/// A fold for each row, such that each has like shares of every value of `strata`, or of its range.
std::vector<Index> stratified_folds(const std::vector<double>& strata, Index folds,
                                    std::uint64_t seed);

/// Stratified folds for some `rows` of a table, which all have a target. Rows with equal inputs
/// share one, or else a model that only remembers them would score well.
std::vector<Index> folds_for(const Table& table, const Schema& schema,
                             const std::vector<Index>& rows, Index folds, std::uint64_t seed,
                             Notices& notices);

}  // namespace weft
