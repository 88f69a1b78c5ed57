#pragma once

#include <weft/graph/program.hpp>
#include <weft/models/training/curvature.hpp>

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
  /// Variables: the number of rows, the gradient's sum over minibatches, and the loss at which it
  /// last found that nothing was left to gain.
  Value rows;
  Value gradient;
  Value final_loss;

  /// Gives a minibatch's loss, and adds its share to `gradient`.
  Program evaluate;
  /// Gives the slope along the direction, and whether the gradient is finite.
  Program slope;
  /// Sets the weights to a given distance along the direction.
  Program move;
  /// Starts a new line at the current weights and gives its slope; fed 0, it first forgets all
  /// pairs.
  Program start_next_line;
  /// Puts the scales back to the first ones.
  Program reset_scales;
  /// Gives the reduction that the scaled gradient predicts, whether there is curvature along every
  /// parameter, and the change in the loss from rounding the weights.
  Program optimality_measures;
  /// There is none if an op has no second derivative.
  std::optional<Curvature> curvature;
};

}  // namespace weft::detail
