#pragma once

#include <weft/graph/op.hpp>

#include <functional>
#include <vector>

namespace weft {

/// What a program is asked to do: read the inputs, give the outputs and make the updates.
struct Computation {
  Graph graph;                   ///< Where all the nodes are.
  std::vector<Value> inputs{};   ///< In the order of the feeds.
  std::vector<Value> outputs{};  ///< In the order of the results.
  Updates updates{};             ///< They take effect together.

  /// The outputs, then the updates' next values.
  [[nodiscard]] std::vector<Value> results() const;
  /// Whether an update changes a parameter, and not only other state.
  [[nodiscard]] bool updates_a_parameter() const;
};

}  // namespace weft
