#pragma once

#include <weft/graph/computation.hpp>
#include <weft/graph/node.hpp>

#include <functional>
#include <vector>

namespace weft {

/// The roots and all that they depend on, each after its inputs. Nodes before `first` are left out.
std::vector<Value> ancestors(const Graph& graph, const std::vector<Value>& roots, NodeId first = 0);
/// For each node id, whether it is one of those.
std::vector<bool> ancestor_mask(const Graph& graph, const std::vector<Value>& roots);

/// Gives the image in `target` of the node `old`, whose inputs have the images `inputs`.
using RewriteRule = std::function<Value(const Value& old, const Inputs& inputs, Graph& target)>;

/// The rule that changes nothing. The copy of a variable shares its storage.
Value copy_node(const Value& old, const Inputs& inputs, Graph& target);

/// The node `old` with numbers for its symbolic sizes. `inputs` have theirs already.
Node with_exact_sizes(const Value& old, const Inputs& inputs, const Sizes& sizes);

/// Rebuilds a computation in a new graph, node by node, leaving out the nodes that it does not
/// need. The new graph has the same ranks.
Computation rewrite(const Computation& computation, const RewriteRule& rule = copy_node);

}  // namespace weft
