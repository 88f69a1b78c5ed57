#pragma once

#include <weft/graph/value.hpp>

namespace weft {

/// In a program that trains, zeroes each element with probability `rate` and scales up the rest
/// (Srivastava and others 2014). In any other program it is `x`.
Value dropout(const Traced& x, double rate);

/// Standardises the last axis, then applies a trained gain and bias (Ba, Kiros and Hinton 2016).
Value layer_norm(const Traced& x, const std::string& name = "", double epsilon = 1e-5);

/// Divides the last axis by its root mean square, and applies a trained gain (Zhang and Sennrich
/// 2019).
Value rms_norm(const Traced& x, const std::string& name = "", double epsilon = 1e-5);

/// How batch normalisation keeps its statistics.
struct BatchNormOptions {
  double momentum = 0.1;  ///< The share of each minibatch in the running statistics.
  double epsilon = 1e-5;  ///< Added to the variance.
};

/// Standardises each channel of the last axis over all other axes, on all ranks, and then applies a
/// trained gain and bias (Ioffe and Szegedy 2015). A program that trains uses the minibatch's
/// statistics, and keeps their running averages in "name.mean" and "name.variance". Any other uses
/// those.
Value batch_norm(const Traced& x, const std::string& name = "",
                 const BatchNormOptions& options = {});

}  // namespace weft
