#pragma once

#include <weft/graph/graph.hpp>

/// First values for parameters. For a weight, the last axis counts outputs and the others inputs.
namespace weft::init {

Initializer constant(double value);
inline Initializer zeros() { return constant(0); }
Initializer uniform(double low, double high);
Initializer normal(double deviation, double mean = 0);

/// Uniform with variance 2 / (inputs + outputs) (Glorot and Bengio 2010).
Initializer glorot();
/// Normal with variance 2 / inputs, for deep ReLU networks (He and others 2015).
Initializer he();

/// `initializer` for the weight of a convolution, whose rows are the inputs at each of `positions`
/// in a window. Each input reaches the outputs at as many positions, which Glorot's rule counts.
Initializer for_window(Initializer initializer, Index positions);

}  // namespace weft::init
