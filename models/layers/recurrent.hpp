#pragma once

#include <weft/models/layers/dense.hpp>

namespace weft {

// Each unrolls a cell over x [batch, steps, features] from a state of zeros, and returns the state
// [batch, units] after every step.

/// Elman (1990):  h <- tanh(x W + b + h U).
std::vector<Value> elman(const Value& x, Index units, const std::string& name = "");

/// The gated recurrent unit (Cho and others 2014), with the reset gate applied after the product:
///
///     r = sigmoid(x Wr + br + h Ur)        z = sigmoid(x Wz + bz + h Uz)
///     n = tanh(x Wn + bn + r (h Un))       h <- n + z (h - n)
std::vector<Value> gru(const Value& x, Index units, const std::string& name = "");

}  // namespace weft
