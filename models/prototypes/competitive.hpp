#pragma once

// Rules of competitive learning, as updates of prototypes w [units, features] from rows x.

#include <weft/ops/operand.hpp>

namespace weft {

/// The unit nearest to each row; the first, if several are.
Value winners(const Traced& x, const Traced& w);

/// Prototypes with an i32 class for each, and labelled rows. Each rule is Kohonen's (1990, 1992).
struct Codebook {
  Value w;        ///< The prototypes, [units, features].
  Value classes;  ///< i32 [units].
  Value x;        ///< The rows, [batch, features].
  Value y;        ///< Their classes, i32 [batch].

  /// The winner moves towards a row of its class, and away from any other.
  [[nodiscard]] Updates lvq1(const Operand& rate) const;
  /// The same with a rate a for each prototype, a variable [units]:  a <- min(a / (1 + s a), most).
  [[nodiscard]] Updates olvq1(const Traced& rates, double most) const;
  /// If just one of the two nearest is right, and the row is within the window between them, that
  /// one is attracted and the other repelled. If both are right, both are attracted at epsilon
  /// times the rate. With an epsilon of 0 it is LVQ2.1.
  [[nodiscard]] Updates lvq3(const Operand& rate, double window = 0.3, double epsilon = 0.1) const;

  /// For each row, sigmoid(8 m), where m = (d+ - d-) / (d+ + d-) compares the squared distances to
  /// the nearest right and wrong prototypes (Sato and Yamada 1996). Any Value may be w or x.
  [[nodiscard]] Value glvq_loss(std::source_location place = WEFT_HERE) const;
  /// The class of each row's winner.
  [[nodiscard]] Value predictions(std::source_location place = WEFT_HERE) const;
};

}  // namespace weft
