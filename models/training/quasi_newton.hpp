#pragma once

#include <weft/graph/program.hpp>

#include <map>

namespace weft::detail {

/// The programs of limited-memory BFGS (Nocedal 1980). Its memory is variables of the graph.
struct QuasiNewton {
  /// `first_scales` has a factor on the steps of any weights that need one.
  static QuasiNewton of(const std::vector<Value>& inputs, const Value& loss,
                        const std::vector<Value>& weights, int memory = 10,
                        const std::map<NodeId, Value>& first_scales = {});

  std::vector<Value> weights;
  /// The spacing of numbers near 1 in the coarsest type at work.
  double epsilon;
  /// Variables: the number of rows, the sums over minibatches, and a vector of random signs.
  Value rows;
  Value gradient;
  Value bent;
  Value signs;
  /// The loss at which it last found that nothing was left to gain.
  Value final_loss;

  /// Gives a minibatch's loss, and adds its share to `gradient`.
  Program evaluate;
  /// Adds a minibatch's share of the scaled Hessian times `signs` to `bent`. There is none if an op
  /// has no second derivative.
  std::optional<Program> bend;
  /// Gives the slope along the direction, and whether the gradient is finite.
  Program slope;
  /// Sets the weights to a given distance along the direction.
  Program move;
  /// Starts a new line at the current weights and gives its slope; fed 0, it first forgets all
  /// pairs.
  Program turn;
  /// Puts the scales back to the first ones.
  Program reset_scales;
  /// Takes in `bent`. Fed 1, it also adjusts the scales.
  Program rescale;
  /// Gives what the scaled gradient promises, whether the loss bends along every parameter, and the
  /// change in the loss from rounding the weights.
  Program appraise;

  /// Conjugate gradients on the scaled Hessian (Hestenes and Stiefel 1952), with `signs` as the
  /// search direction.
  struct ConjugateGradients {
    /// Fed 1, it starts to solve for the gradient; fed 0, for the signs.
    Program start;
    /// Takes in `bent`, and gives the curvature along the search direction. Unless that is
    /// positive, the direction stays.
    Program iterate;
    /// Starts a line towards the solution so far, and gives its slope.
    Program turn;
    /// Starts a line downhill along the search direction, of the scaled length that it is fed.
    Program turn_aside;
  };
  ConjugateGradients conjugate;

  /// Scales cannot undo weights that only act together, as those of nearly collinear inputs do.
  /// Newton's step can, and for few weights it comes from the whole Hessian.
  struct Newton {
    /// A variable, to be filled in with a `bent` for each unit vector.
    Value hessian;
    /// Starts a line in Newton's direction, and gives its slope.
    Program turn;
  };
  static constexpr Index most_weights_for_newton = 64;
  std::optional<Newton> newton;
};

}  // namespace weft::detail
