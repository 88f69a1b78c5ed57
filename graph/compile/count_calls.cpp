// Gives new random numbers to a program without updates. A random op reads a variable that counts
// its draws, but such a program may change no variable, so that many threads can call it at once.
// It reads the number of its own call instead.
//
//     random_uniform(draw_count)   ->   random_uniform(call)

#include <weft/graph/compile/passes.hpp>
#include <weft/graph/transform.hpp>

#include <unordered_set>

namespace weft::compiler {

Computation count_calls(const Computation& computation) {
  std::unordered_set<NodeId> idle;
  for (const Value& variable : computation.graph.variables()) {
    if (variable.node().role == VariableRole::draw_count) idle.insert(variable.id());
  }
  for (const Update& update : computation.updates) idle.erase(update.variable.id());
  if (idle.empty()) return computation;
  return rewrite(computation, [&](const Value& old, const Inputs& inputs, Graph& target) {
    if (!idle.contains(old.id())) return copy_node(old, inputs, target);
    return target.append({.kind = Node::Kind::call, .type = old.type(), .name = "call"});
  });
}

}  // namespace weft::compiler
