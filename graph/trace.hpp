#pragma once

#include <weft/graph/transform.hpp>

namespace weft {

/// A function's nodes as a graph of their own.
struct Closure {
  /// Its inputs are the stand-ins, and then one for each captured Value.
  Computation function;
  Inputs captured;
};

/// Records what a C++ function does with its arguments. It is given stand-ins in the caller's own
/// graph, so it can use any Value and make parameters there. What does not depend on a stand-in
/// stays outside, and is computed once.
class Trace {
 public:
  explicit Trace(Graph graph) : graph_(std::move(graph)), first_(graph_.size()) {}
  /// From now on it is an error to use a node that depends on a stand-in.
  ~Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  /// `source` is the node that it starts from, or is a part of.
  Value stand_in(const Type& type, const std::string& name, const Value& source);

  [[nodiscard]] const Graph& graph() const { return graph_; }
  /// Whether the node was made during the trace.
  [[nodiscard]] bool is_new(const Value& node) const { return node.id() >= first_; }
  /// Whether it depends on a stand-in.
  bool varies(const Value& node);
  /// The results' ancestors that vary, each after its inputs.
  std::vector<Value> varying_ancestors(const Inputs& results);

  /// The random ops behind the results that were made during the trace, one for each draw count.
  [[nodiscard]] Inputs new_draws(const Inputs& results) const;

  /// `is_copied` picks nodes that do not vary, but are better made again inside than captured.
  Closure close(const Inputs& stand_ins, const Inputs& results,
                const std::function<bool(const Value&)>& is_copied);

 private:
  Graph graph_;
  NodeId first_;
  /// For the nodes from the first on, as far as they have been looked at.
  std::vector<bool> varies_;
};

/// Builds a function's nodes again on `inputs`, and gives the image of each by its id.
Inputs replay(const Computation& function, const Inputs& inputs, Graph target,
              const RewriteRule& rule);
/// The same with plain copies. All the parts of a tuple follow it, so that `parts_of` finds them.
Inputs replay(const Computation& function, const Inputs& inputs, Graph target);

}  // namespace weft
