#pragma once

#include <weft/graph/op.hpp>

#include <functional>
#include <optional>

namespace weft {

/// How a `scan` goes through its steps.
struct ScanOptions {
  /// The axis of the sequences that counts the steps, and the one that `each` gains.
  int axis = 0;
  /// The number of steps, which may be symbolic. A scan without sequences needs it.
  std::optional<Index> steps{};
  /// Starts from the last item. `each[t]` is still the state that item t led to.
  bool reverse = false;
  /// A gradient then keeps only about the square root of the steps in memory, and computes the
  /// others again.
  bool checkpoint = false;
  /// The loop ends at the first state for which this is not 0, which may be the one that it starts
  /// from. If it has axes, they are the leading ones of every state: each row then ends by itself.
  std::function<Value(const Inputs& state)> until{};
};

/// What a `scan` gives.
struct Scan {
  /// Each state after the last step.
  Inputs last;
  /// Each state after every step, along `ScanOptions::axis`. After an early end it stays as it is.
  /// It costs nothing unless it is used.
  Inputs each;
  /// The steps that ran, as an i32 scalar.
  Value steps{};
};

/// The next state, from the state and one item of each sequence.
using ScanBody = std::function<Inputs(const Inputs& state, const Inputs& item)>;

/// A loop that is one node, however many steps it has. `body` is called once, and may use any
/// Value of the graph. Its layers' parameters serve all steps, and its random ops draw anew at
/// each.
Scan scan(const Inputs& first_state, const Inputs& sequences, const ScanBody& body,
          const ScanOptions& options = {}, std::source_location place = WEFT_HERE);

}  // namespace weft
