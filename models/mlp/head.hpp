#pragma once

#include <weft/models/mlp/descent.hpp>

namespace weft {

enum class Loss : std::uint8_t {
  cross_entropy,
  /// Half the summed squared error. For classes, of sigmoid outputs against 0 and 1.
  squared,
};

/// The output units of a network for a schema: one for each target or class, or one for two
/// classes.
class Head {
 public:
  /// Without a loss, it is cross-entropy for classes.
  Head(const Schema& schema, std::optional<Loss> loss);

  [[nodiscard]] Index units() const { return classes_ == 2 ? 1 : outputs_; }
  /// `net` is the units' summed input, [batch, units].
  [[nodiscard]] RowLosses losses(const Value& net, const Value& y) const;
  [[nodiscard]] Outputs outputs(const Value& net) const;

 private:
  [[nodiscard]] Value logits(const Value& net) const;

  Index outputs_;
  /// 0 for regression.
  Index classes_;
  bool squared_;
};

}  // namespace weft
