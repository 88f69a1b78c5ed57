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
};

/// Checks that the parts fit together, and if it has updates or `trains`, adds the graph's
/// standing ones.
Computation make_computation(const std::vector<Value>& inputs, const std::vector<Value>& outputs,
                             Updates updates, bool trains = false);

/// Checks tensors against the inputs that they feed, and returns their number of rows.
Index check_feeds(const std::vector<Value>& inputs, const std::vector<Tensor>& feeds);

}  // namespace weft
