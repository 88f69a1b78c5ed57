#pragma once

#include <weft/models/mlp/mlp.hpp>
#include <weft/models/prepare/units.hpp>

namespace weft {

/// The output units of a network for a schema: one for each target or class, or one for two
/// classes.
class OutputLayer {
 public:
  /// Without a loss, it is cross-entropy for classes.
  OutputLayer(const Schema& schema, std::optional<Loss> loss);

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

/// The units of the tensors "output.weight" and "output.bias", in the table's own units.
std::vector<LinearFunction> output_functions(const Trained& trained);

/// The same as a table.
std::string describe_output_functions(const Trained& trained);

}  // namespace weft
