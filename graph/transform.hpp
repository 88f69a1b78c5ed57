#pragma once

#include <weft/graph/computation.hpp>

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

/// Rebuilds a computation in a new graph, node by node, leaving out the nodes that it does not
/// need. The new graph has the same ranks.
Computation rewrite(const Computation& computation, const RewriteRule& rule = copy_node);

struct Substitution {
  Value old;
  Value replacement;
};

/// Whether a copy draws random numbers of its own.
enum class Draws : std::uint8_t { own, shared };

/// `value` computed from other nodes: a copy, in the same graph, of all that depends on them.
/// A replacement has the type of the node that it replaces.
///
/// The copy has its own `random_uniform` and `random_normal`, and a `dropout` that is copied has
/// its own mask. To share a draw, list it as its own replacement, or pass `Draws::shared` for all.
Value substitute(const Value& value, const std::vector<Substitution>& substitutions,
                 Draws draws = Draws::own);
std::vector<Value> substitute_all(const std::vector<Value>& values,
                                  const std::vector<Substitution>& substitutions,
                                  Draws draws = Draws::own);

}  // namespace weft
