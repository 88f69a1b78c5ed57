#pragma once

#include <weft/graph/graph.hpp>

/// First values for parameters. For a weight, the last axis counts outputs and the others inputs.
namespace weft::init {

/// One number in every element.
Initializer constant(double value);
/// 0 in every element.
inline Initializer zeros() { return constant(0); }
/// Uniform on [low, high).
Initializer uniform(double low, double high);
/// Normal, with this standard deviation.
Initializer normal(double deviation, double mean = 0);

/// Uniform with variance 2 / (inputs + outputs) (Glorot and Bengio 2010).
Initializer glorot();
/// Normal with variance 2 / inputs, for deep ReLU networks (He and others 2015).
Initializer he();

}  // namespace weft::init
