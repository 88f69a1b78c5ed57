#pragma once

#include <weft/graph/program.hpp>

namespace weft::detail {

/// Takes steps that never lower a scalar objective: each is halved until it does not.
class Ascent {
 public:
  /// Newton's step, from at most `iterations` of conjugate gradients on Hessian-vector products.
  /// They stop where the objective is not concave.
  static Ascent by_newton(const std::vector<Value>& inputs, const Value& objective,
                          const std::vector<Value>& weights, int iterations);
  /// The gradient by each weight times its entry of `rates`.
  static Ascent by_gradient(const std::vector<Value>& inputs, const Value& objective,
                            const std::vector<Value>& weights, const std::vector<Value>& rates);

  /// A function that takes one step on these tensors, as they are when it is called.
  [[nodiscard]] std::function<void()> bind(const std::vector<Tensor>& feeds) const;

 private:
  Ascent(Program start, std::optional<Program> refine, Program move, Program measure,
         int iterations);

  /// Gives the objective and sets a first direction.
  Program start_;
  /// Improves the direction, and says whether to go on.
  std::optional<Program> refine_;
  Program move_;
  Program measure_;
  int iterations_;
};

}  // namespace weft::detail
