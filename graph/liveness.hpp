#pragma once

#include <weft/graph/loop.hpp>

#include <map>

namespace weft {

/// Whether a node's other inputs are there only for transforms, as those of a view or a random op
/// are.
bool reads_only_its_first(const Value& node);

/// What some results need in order to run. That is less than their ancestors: a loop needs only the
/// inputs that lead to its used outputs, and some ops read only their first.
struct Liveness {
  Liveness() = default;
  Liveness(const Graph& graph, const std::vector<Value>& results);

  /// For each node id.
  std::vector<bool> is_needed;
  /// For each loop that is needed, which of its outputs are.
  std::map<NodeId, std::vector<bool>> used;
};

/// The part of a loop's body that some of the loop's outputs need.
struct LiveBody {
  LiveBody(const LoopOp& loop, std::vector<bool> used);

  /// The used ones, the stop, and the states that those depend on.
  std::vector<bool> outputs;
  std::vector<bool> inputs;
  Liveness nodes;
};

/// A RewriteRule that copies only what is needed, and expands loops. Other ops have empty images.
class LiveCopy {
 public:
  explicit LiveCopy(const Liveness& live) : live_(live) {}

  Value operator()(const Value& old, const Inputs& inputs, Graph& target);

 private:
  const Liveness& live_;
  /// For each loop.
  std::map<NodeId, Inputs> outputs_;
};

}  // namespace weft
