#pragma once

#include <weft/models/layers/dense.hpp>

namespace weft {

/// Elman's cell (1990), h <- tanh(x W + b + h U), unrolled over x [batch, steps, features] from a
/// state of zeros. It returns the state [batch, units] after every step.
std::vector<Value> elman(const Traced& x, Index units, const std::string& name = "");

/// The same for the gated recurrent unit (Cho and others 2014), with the reset gate applied after
/// the product:
///
///     r = sigmoid(x Wr + br + h Ur)        z = sigmoid(x Wz + bz + h Uz)
///     n = tanh(x Wn + bn + r (h Un))       h <- n + z (h - n)
std::vector<Value> gru(const Traced& x, Index units, const std::string& name = "");

}  // namespace weft
