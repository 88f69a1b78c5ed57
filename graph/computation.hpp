#pragma once

#include <weft/graph/op.hpp>

#include <functional>
#include <vector>

namespace weft {

/// What a program is asked to do: read the inputs, give the outputs and make the updates.
struct Computation {
  Graph graph;
  std::vector<Value> inputs{};
  std::vector<Value> outputs{};
  Updates updates{};

  /// The outputs, then the updates' next values.
  [[nodiscard]] std::vector<Value> results() const;
  [[nodiscard]] bool updates_a_parameter() const;
};

/// The parts as a computation of their graph.
Computation make_computation(const std::vector<Value>& inputs, const std::vector<Value>& outputs,
                             const Updates& updates);

/// Throws unless the parts fit together.
void check(const Computation& computation);

/// If it has updates, adds those of `waiting` whose variables it reads but does not update.
Computation with_standing_updates(Computation computation, Updates waiting);

/// Checks tensors against the inputs that they feed, and returns their number of rows.
Index check_feeds(const std::vector<Value>& inputs, const std::vector<Tensor>& feeds);

}  // namespace weft
