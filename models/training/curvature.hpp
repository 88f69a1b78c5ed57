#pragma once

#include <weft/graph/program.hpp>

#include <functional>

namespace weft::detail {

/// The parts of a search that its second derivatives work with. Vectors are flat.
struct SearchSpace {
  std::vector<Value> inputs;
  Value loss;
  std::vector<Value> weights;
  /// A minibatch's share of the rows.
  Value share;
  Value gradient;
  /// A factor on the steps of each weight, and the variable in which curvature sets it; 0 there
  /// means that none has been seen.
  Value scales;
  Value learned_scales;
  double epsilon;
  /// Makes a working variable.
  std::function<Value(const std::string& role, const Shape& shape, DType dtype)> scratch;
  /// The updates that start a line in a direction.
  std::function<Updates(const Value& direction)> start_line;
};

/// Programs on the Hessian H as the scales D leave it: A = D H D. Those that take in a
/// Hessian-vector product read it from `product`.
struct Curvature {
  /// Throws if an op has no second derivative.
  static Curvature of(const SearchSpace& space);

  /// Variables: a direction, and the sum over minibatches of A times it.
  Value direction;
  Value product;
  /// Adds a minibatch's share of the Hessian-vector product to `product`.
  Program accumulate_hvp;
  /// Takes in the product with random signs. Fed 1, it also adjusts the scales.
  Program equilibrate;

  // Conjugate gradients (Hestenes and Stiefel 1952), with `direction` as the search direction.

  /// Fed 1, it starts to solve for the gradient; fed 0, for `direction`.
  Program start_conjugate_gradients;
  /// Takes in a product, and gives the curvature along `direction`. Unless that is positive,
  /// `direction` stays.
  Program conjugate_gradient_step;
  /// Starts a line towards the solution so far, and gives its slope.
  Program start_truncated_newton_line;

  // The search for the direction of most negative curvature, by minimising the Rayleigh quotient in
  // one plane after another.

  /// Takes in a product, and gives the lowest curvature so far. Fed 0, it starts from `direction`.
  Program rayleigh_ritz_step;
  /// Starts a line in that direction, of the scaled length that it is fed.
  Program start_negative_curvature_line;

  /// Scales cannot undo weights that only act together, as those of nearly collinear inputs do.
  /// Newton's step can, and for few weights it comes from the whole of A. Such inputs square their
  /// condition number in A, so it is computed in double.
  struct Newton {
    /// Variables: A, to be filled in row by row; and [2, weights] for A times `direction` and D
    /// times the gradient.
    Value hessian;
    Value sums;
    /// Adds a minibatch's share to `sums`.
    Program accumulate_hvp;
    /// Is fed the loss. Starts a line in Newton's direction, and gives its slope.
    Program start_line;
  };
  std::optional<Newton> newton;
};

}  // namespace weft::detail
