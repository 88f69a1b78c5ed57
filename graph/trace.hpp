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
/// graph, so it can use any Value and make parameters there.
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

  /// The function holds every op that was made for it, so that a gradient sees each in every call.
  Closure close(const Inputs& stand_ins, const Inputs& results);
  /// This one holds only what varies, and the nodes that `is_copied` picks among what that reads.
  Closure close_around_what_varies(const Inputs& stand_ins, const Inputs& results,
                                   const std::function<bool(const Value&)>& is_copied);
  /// Once the trace ends, it is also an error to use what `close` would copy for these results. A
  /// gradient by such a node would not reach the copy.
  void enclose(const Inputs& results);

 private:
  [[nodiscard]] bool belongs_inside(const Value& node) const;
  Closure copy_out(const Inputs& stand_ins, const Inputs& in_order, const Inputs& results,
                   const std::function<bool(const Value&)>& is_copied);

  Graph graph_;
  NodeId first_;
  /// For the nodes from the first on, as far as they have been looked at.
  std::vector<bool> varies_;
  std::vector<NodeId> enclosed_;
};

/// Builds a function's nodes again on `inputs`, and gives the image of each by its id.
Inputs replay(const Computation& function, const Inputs& inputs, Graph target,
              const RewriteRule& rule);
/// The same with plain copies. All the parts of a tuple follow it, so that `parts_of` finds them.
Inputs replay(const Computation& function, const Inputs& inputs, Graph target);

}  // namespace weft
