#pragma once

#include <weft/models/prepare/schema.hpp>

namespace weft {

/// intercept + slopes . x, with a slope for each of a schema's features.
struct LinearFunction {
  std::vector<double> slopes;
  double intercept = 0;
};

/// Turns a function of scaled inputs into the same function of the table's own values. If `target`
/// is given, the result is in its units too.
LinearFunction in_table_units(LinearFunction scaled, const Schema& schema,
                              const Field& target = {});

/// Column `output` of weights [features, outputs] and biases [outputs].
LinearFunction column_of(const Tensor& weights, const Tensor& biases, Index output);

/// A table with a row for the intercept and each feature, and a column for each function.
std::string coefficient_table(const Schema& schema, const std::vector<std::string>& titles,
                              const std::vector<LinearFunction>& functions);

}  // namespace weft
