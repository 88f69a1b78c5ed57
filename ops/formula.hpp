#pragma once

#include <weft/ops/operand.hpp>
#include <weft/ops/support.hpp>

namespace weft {

using GradientRule = Value (*)(const Backward& at);

/// Every built-in elementwise op, fused or not. Its text, such as "add(multiply(_,_),_)", names
/// one of `map_kernels()`.
class Formula final : public BuiltinOp {
 public:
  Formula(std::string text, GradientRule rule) : text_(std::move(text)), rule_(rule) {}

  [[nodiscard]] std::string name() const override;
  [[nodiscard]] Type infer(const Inputs& inputs) const override;
  [[nodiscard]] Kernel kernel(const Signature& signature) const override;
  [[nodiscard]] Value gradient(const Backward& at) const override;
  [[nodiscard]] Traits traits() const override {
    return {.elementwise = true, .never_throws = true};
  }
  [[nodiscard]] double cost(const Signature& signature) const override;
  [[nodiscard]] std::optional<Restatement> restate(const Value& node) const override;
  [[nodiscard]] Value simplify(const Site& site) const override;
  [[nodiscard]] Value fuse(const Site& site) const override;

 private:
  [[nodiscard]] Value unchanged_operand(const Inputs& inputs) const;

  std::string text_;
  GradientRule rule_;
};

/// Applies the elementwise function `name`.
Value formula(std::string_view name, const std::vector<Operand>& operands, GradientRule rule);

/// The operands as nodes, the numbers among them as constants. Errors start with `op`.
Inputs to_inputs(std::string_view op, const std::vector<Operand>& operands);

/// The kernel that broadcasts the inputs to the output and applies a formula.
Kernel formula_kernel(std::string_view text, const Signature& signature);

/// What `x` is a broadcast of, or else `x`.
Value before_broadcast(const Value& x);

}  // namespace weft
