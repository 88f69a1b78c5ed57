#pragma once

// The classic neurons, as graph programs.

#include <weft/models/layers/dense.hpp>
#include <weft/ops/operand.hpp>

namespace weft {

/// 1 from 0 upwards, and 0 below.
Value step_function(const Traced& x);

/// McCulloch and Pitts (1943): 1 where the weighted sum of `inputs` reaches the threshold, else 0.
Value threshold_unit(const std::vector<Value>& inputs, const std::vector<double>& weights,
                     double threshold, std::source_location place = WEFT_HERE);

/// A layer of units on rows x, with targets y [batch, units]. Each rule is summed over the rows.
struct Neurons {
  Dense layer;  ///< The weights that the rules change.
  Value x;      ///< [batch, features].
  Value y;      ///< [batch, units].

  /// Hebb (1949):  w += rate y x.
  [[nodiscard]] Updates hebb(const Operand& rate) const;
  /// Widrow and Hoff (1960):  w += rate (y - w.x) x.
  [[nodiscard]] Updates adaline(const Operand& rate) const;
  /// Rosenblatt (1958):  w += rate (y - o) x, for targets of -1 and 1.
  [[nodiscard]] Updates perceptron(const Operand& rate) const;

  /// The o of that rule: for one unit its sign, and for several 1 at the largest sum and -1
  /// elsewhere.
  [[nodiscard]] Value decisions(std::source_location place = WEFT_HERE) const;
};

}  // namespace weft
