#pragma once

// An op that holds a graph, and runs it once for each step. The op and that body have their inputs
// and their outputs in the same order:
//
//                the op                       its body
//     inputs     first states                 states
//                sequences                    an item of each
//                captured Values              the same
//     outputs    last states                  next states
//                the steps taken, if it stops whether to stop
//                what each step emitted       what this one emits

#include <weft/graph/transform.hpp>

namespace weft {

/// How a loop goes through its steps.
struct Course {
  /// It may be symbolic.
  Index steps = 0;
  std::size_t states = 0;
  std::size_t sequences = 0;
  /// Whether it starts from the last position.
  bool reverse = false;
  /// The captured input, an i32 scalar, that says how many of the steps to run at most. The others
  /// emit zeros.
  std::optional<std::size_t> limit{};
  /// Whether the limit leaves out the first steps and not the last, as it does for a gradient.
  bool retraces = false;
  /// Whether the body can end the loop. One that can has a limit too.
  bool stops = false;
  /// How many of the last outputs are there only for a gradient, which reads no step that has not
  /// run.
  std::size_t saved = 0;
  /// Whether the body talks to other ranks, so that each step must run once and in its turn.
  bool is_collective = false;

  [[nodiscard]] std::size_t first_captured() const { return states + sequences; }
  [[nodiscard]] std::size_t first_emitted() const { return states + (stops ? 1 : 0); }
};

/// A loop in either of its two forms: the one that transforms work on, and the one that runs.
struct LoopOp : TupleOp {
  LoopOp(const Course& how, Computation function) : course(how), body(std::move(function)) {}

  [[nodiscard]] std::string name() const final { return "scan"; }
  /// The same loop around another body.
  [[nodiscard]] virtual std::shared_ptr<LoopOp> with_body(Computation other) const = 0;
  /// The outputs that are `used`, from the form that runs. An input that they do not need is empty.
  [[nodiscard]] virtual Inputs expand(const Inputs& inputs, const std::vector<bool>& used,
                                      Graph target) const = 0;

  Course course;
  Computation body;

 protected:
  /// `axis_of` gives the axis of steps of an emitted output.
  [[nodiscard]] std::vector<Type> output_types(
      const std::function<int(std::size_t)>& axis_of) const;
};

/// The node, with another body if it is a loop. Its types stay as they are.
Node with_body_changed(Node node, const std::function<Computation(const Computation&)>& change);

/// The form that runs. Its steps are the first axis of every sequence and of all that it emits.
struct Loop final : LoopOp {
  Loop(const Course& how, Computation function);

  [[nodiscard]] std::vector<Type> infer_outputs(const Inputs& inputs) const override;
  /// It interprets the body. A plan has a faster way; see compile/body_plan.hpp.
  [[nodiscard]] Kernel kernel(const Signature& signature) const override;
  [[nodiscard]] Traits traits() const override { return {.never_throws = never_throws}; }
  [[nodiscard]] std::shared_ptr<const Op> with_sizes(const Sizes& given,
                                                     const Inputs& inputs) const override;
  [[nodiscard]] std::shared_ptr<LoopOp> with_body(Computation other) const override;
  [[nodiscard]] Inputs expand(const Inputs& inputs, const std::vector<bool>& used,
                              Graph target) const override;

  /// Those that the body depends on.
  std::vector<Index> symbols;
  /// Their values, once a plan has them. The body itself stays symbolic, so that plans which differ
  /// only in other sizes can share its plan.
  Sizes sizes;
  bool never_throws = true;
};

/// The steps of one run of a loop.
struct Stretch {
  Stretch(const Course& course, Operands at);

  Index count = 0;
  /// The position of the first of them, and 1 or -1.
  Index first = 0;
  Index direction = 1;
};

/// What a loop with a limit does after `taken` steps: it reports them, and gives the others zeros.
/// `bytes` are those of the body's outputs, as far as they are to be filled.
void finish_early(const Course& course, const Stretch& stretch, Index taken,
                  std::span<const Index> bytes, Operands at);

}  // namespace weft
