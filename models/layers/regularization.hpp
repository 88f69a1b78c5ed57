#pragma once

#include <weft/graph/value.hpp>

namespace weft {

/// In a program that trains, zeroes each element with probability `rate` and scales up the rest
/// (Srivastava and others 2014). In any other program it is `x`.
Value dropout(const Traced& x, double rate);

/// Standardises the last axis, then applies a trained gain and bias (Ba, Kiros and Hinton 2016).
Value layer_norm(const Traced& x, const std::string& name = "", double epsilon = 1e-5);

}  // namespace weft
