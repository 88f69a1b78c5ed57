#pragma once

#include <weft/models/prepare/linear_function.hpp>
#include <weft/models/prepare/schema.hpp>

namespace weft {

/// Turns a function of scaled inputs into the same function of the table's own values. If `target`
/// is given, the result is in its units too.
LinearFunction in_table_units(LinearFunction scaled, const Schema& schema,
                              const Field& target = {});

/// Column `output` of weights [features, outputs] and biases [outputs].
LinearFunction column_of(const Tensor& weights, const Tensor& biases, Index output);

/// A table with a row for the intercept and each feature, and a column for each function.
std::string coefficient_table(const Schema& schema, const std::vector<std::string>& titles,
                              const std::vector<LinearFunction>& functions);

/// Points [count, features] of scaled inputs, as f64 in the table's own units.
Tensor points_in_table_units(const Tensor& points, const Schema& schema);

/// A table with a numbered row for each of some points, and a note on each.
std::string point_table(const Schema& schema, const Tensor& points,
                        const std::vector<std::string>& notes);

}  // namespace weft
