#pragma once

#include <weft/models/interface/learner.hpp>

namespace weft {

/// How uncertain each input is. A Gaussian that allows for this cannot gain without bound by
/// closing in on a value that many rows share.
class InputNoise {
 public:
  /// `spreads` are the variances of the features.
  InputNoise(const Training& training, const Tensor& spreads);

  /// Variances for f32 rows x, in f64: [features], or [batch, features] if they depend on the row.
  [[nodiscard]] Value variances(const Value& x) const;

 private:
  /// A millionth of the column's variance, at least. A column that moves in steps, as a category, a
  /// flag or a count does, has that of an even spread over one step.
  std::vector<double> of_all_;
  /// The mean that stands in for a missing number is as uncertain as its whole column.
  std::vector<float> stand_ins_;
  std::vector<double> of_stand_ins_;
};

}  // namespace weft
