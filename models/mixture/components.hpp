#pragma once

// What the built-in mixtures share.

#include <weft/models/interface/restarts.hpp>
#include <weft/models/mixture/mixture.hpp>

namespace weft {

/// A parameter of a given float type, whatever the graph's is.
Value typed_parameter(const Value& like, const std::string& name, const Shape& shape,
                      const Initializer& initializer);

/// The variance of each column of a matrix, as f64, with 1 for a constant column.
Tensor column_variances(const Tensor& matrix, const Shard& shard);

/// The variables of a fitted mixture, with "shares" of the rows, its "log_likelihood", and which
/// components are "dropped" for owning no row. The merit is its objective.
Attempt conclude(const Training& training, const std::vector<Value>& inputs, const Mixture& mixture,
                 Summary summary, std::string_view noun);

/// The logits, with those of dropped components out of reach.
Value without_dropped(const Value& gate_logits, const Trained& trained);

/// Names such as "gate_0", "gate_1", ...
std::vector<std::string> numbered(std::string_view stem, Index count);

/// What to add to a log-density of scaled values to get one of the fields' own.
double log_jacobian(const std::vector<Field>& fields);

/// Schwarz's criterion: free parameters times ln rows, less twice the log-likelihood.
double bic(const Trained& trained, double parameters, double log_jacobian);

}  // namespace weft
