#pragma once

#include <weft/autodiff/adjoint.hpp>
#include <weft/graph/loop.hpp>

namespace weft::detail {

/// A loop as transforms see it. Any axis may count the steps, and it emits all that its gradient
/// could want: first the state before each step, and then each node of its body.
struct ScanOp final : LoopOp, CarriesMasks {
  using LoopOp::LoopOp;

  [[nodiscard]] std::vector<Type> infer_outputs(const Inputs& inputs) const override;
  /// A program of this one node, for the checkers.
  [[nodiscard]] Kernel kernel(const Signature& signature) const override;
  [[nodiscard]] std::shared_ptr<const Op> with_sizes(const Sizes& sizes,
                                                     const Inputs& inputs) const override;
  [[nodiscard]] std::shared_ptr<LoopOp> with_body(Computation other) const override;
  [[nodiscard]] int independent_axes(const Value& node, std::size_t input) const override;
  /// In gradient.cpp.
  [[nodiscard]] std::vector<Value> gradients(const JointBackward& at) const override;
  [[nodiscard]] std::vector<Adjoint> adjoints(const JointBackward& at,
                                              const std::vector<Adjoint>& given) const override;
  /// In expand.cpp.
  [[nodiscard]] Inputs expand(const Inputs& inputs, const std::vector<bool>& used,
                              Graph target) const override;

  [[nodiscard]] std::size_t first_saved() const { return body.outputs.size() - course.saved; }
  [[nodiscard]] int axis_of_input(std::size_t input) const {
    return sequence_axes[input - course.states];
  }
  [[nodiscard]] int axis_of_output(std::size_t output) const {
    return emitted_axes[output - course.first_emitted()];
  }
  /// Whether each of `rows` rows of the states depends only on that row of states and items.
  [[nodiscard]] bool keeps_apart(Index rows) const;

  std::vector<int> sequence_axes;
  std::vector<int> emitted_axes;
  /// Whether its gradient keeps nothing of a step but its state.
  bool spares_memory = false;
};

}  // namespace weft::detail
