#pragma once

#include <weft/models/mixture/mixture.hpp>
#include <weft/models/prepare/schema.hpp>

namespace weft {

/// Linear experts under a tree of linear gates. Each matrix of weights has a last row of biases.
struct LinearExperts {
  /// `branching` has the fan-out at each level. Gaussian experts work in f64, and their variance
  /// for each target is at least its entry of `floors`.
  LinearExperts(const Value& inputs, const Value& targets, const Schema& schema,
                const std::vector<Index>& branching, const Tensor& floors);

  /// With l2 / 2 |w|^2 on the experts, and ten times that on the gates.
  [[nodiscard]] Mixture mixture(double l2) const;
  /// For Gaussian experts: weighted least squares, and then the weighted mean squared residual.
  [[nodiscard]] std::vector<Updates> least_squares(const Value& h, double l2) const;
  /// sum h_i for an expert's parameters; nothing for a gate's.
  [[nodiscard]] Value rows_behind(const Value& parameter, const Value& h) const;

  Index experts = 1;
  /// The inputs with a 1 at the end, and the targets.
  Value x;
  Value y;
  /// "gate0", "gate1", ...: [inputs, branches above * fan-out].
  std::vector<Value> gates;
  Value gate_logits;
  /// "experts": [inputs, experts * outputs].
  Value weights;
  /// Each expert's logits or means, [batch, experts, outputs].
  Value outputs;
  /// For Gaussian experts: "log_variances", and the variances, [experts, outputs].
  Value log_variances;
  Value variances;
  Value floor;
};

}  // namespace weft
