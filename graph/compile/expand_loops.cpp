// Puts each loop into the form that runs. Until now a loop offers every output that a reader or a
// gradient might want; from here on it computes only those that are used.
//
//     scan(h0, x, axis 1).last   ->   loop(h0, transpose(x)), which emits nothing

#include <weft/graph/compile/passes.hpp>
#include <weft/graph/liveness.hpp>

namespace weft::compiler {

Computation expand_loops(const Computation& computation, std::optional<bool> training) {
  const Liveness live(computation.graph, computation.results());
  if (live.used.empty()) return computation;
  const bool trains = training.value_or(computation.updates_a_parameter());
  LiveCopy copy(live);
  return rewrite(rewrite(computation, [&](const Value& old, const Inputs& inputs, Graph& target) {
    // A body can take in a constant, and then drop the branch that is not taken.
    if (old.node().kind == Node::Kind::training)
      return target.constant(trains ? 1 : 0, old.dtype());
    return copy(old, inputs, target);
  }));
}

}  // namespace weft::compiler
