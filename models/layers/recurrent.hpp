#pragma once

#include <weft/graph/op.hpp>
#include <weft/models/layers/dense.hpp>

namespace weft {

/// The shape of a recurrent layer.
struct RecurrentOptions {
  Index units = 0;   ///< Of each layer and direction.
  Index layers = 1;  ///< Each reads all the states of the one below.
  /// Whether each layer also reads the steps from last to first, with units of its own.
  bool both_ways = false;
  /// The steps of each row, as i32 [batch]. What lies past them may be anything, even NaN.
  Value lengths{};
  /// The rate for the inputs of all layers but the first.
  double dropout = 0;
  /// What `Recurrent::state` of an earlier stretch gave. By default all states start at zero.
  Inputs state{};
  bool checkpoint = false;  ///< As in ScanOptions.
  std::string name{};       ///< An empty one picks a free one.
};

/// What the top layer gives. With both ways it has twice the units, the forward ones first.
struct Recurrent {
  /// [batch, steps, units], with zeros past a row's length.
  Value each;
  /// [batch, units], once all of a row has been read.
  Value last;
  /// The last states of each layer and direction in turn: h, and for an LSTM c after it.
  Inputs state;
};

/// Long short-term memory (Hochreiter and Schmidhuber 1997) over x [batch, steps, features]. The
/// forget gate's bias starts at 1 (Gers, Schmidhuber and Cummins 2000).
///
///     i, f, g, o = the quarters of  x W + b + h U
///     c <- sigmoid(f) c + sigmoid(i) tanh(g)        h <- sigmoid(o) tanh(c)
Recurrent lstm(const Traced& x, const RecurrentOptions& options);

/// The gated recurrent unit (Cho and others 2014), with the reset gate applied after the product:
///
///     r = sigmoid(x Wr + br + h Ur)        z = sigmoid(x Wz + bz + h Uz)
///     n = tanh(x Wn + bn + r (h Un))       h <- n + z (h - n)
Recurrent gru(const Traced& x, const RecurrentOptions& options);

/// Elman's cell (1990): h <- tanh(x W + b + h U).
Recurrent elman(const Traced& x, const RecurrentOptions& options);

/// One layer, unrolled over a fixed number of steps. It gives the state after each as a Value.
std::vector<Value> gru(const Traced& x, Index units, const std::string& name = "");
/// The same for Elman's cell.
std::vector<Value> elman(const Traced& x, Index units, const std::string& name = "");

}  // namespace weft
