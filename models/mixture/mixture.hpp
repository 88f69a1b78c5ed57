#pragma once

#include <weft/graph/value.hpp>

namespace weft {

/// A mixture of any experts under any gate (Jacobs, Jordan, Nowlan and Hinton 1991).
struct Mixture {
  /// ln p(row | expert), [batch, experts].
  Value log_densities;
  /// The gate is their softmax. [batch, experts], or [experts] for one that ignores the row.
  Value gate_logits;
  /// A scalar to subtract from the summed log-likelihood, if any.
  Value penalty{};

  /// ln a_i + ln p(row | i).
  [[nodiscard]] Value log_joint(std::source_location place = WEFT_HERE) const;
  /// For each row.
  [[nodiscard]] Value log_likelihood(std::source_location place = WEFT_HERE) const;
  /// The E-step: h_i = a_i p(row | i) / sum_k a_k p(row | k).
  [[nodiscard]] Value posterior(std::source_location place = WEFT_HERE) const;
  /// The summed, penalised log-likelihood, in f64.
  [[nodiscard]] Value objective(std::source_location place = WEFT_HERE) const;
};

/// The logits over the leaves of a hierarchy (Jordan and Jacobs 1994), from those of the branches,
/// [batch, branches], and those within each branch, [batch, branches, leaves].
Value nested_gate(const Traced& branches, const Traced& leaves);

/// ln N(y; mean, variance) for each element.
Value normal_log_density(const Traced& y, const Traced& mean, const Traced& variance);

}  // namespace weft
