// Fixes the number of rows and the training flag. Later passes then see exact sizes, and `simplify`
// can drop the branch that is not taken. For 32 rows, in a program that predicts:
//
//     where(training, dropped, x) [batch, 8]   ->   where(0, dropped, x) [32, 8]

#include <weft/graph/compile/passes.hpp>
#include <weft/graph/transform.hpp>

namespace weft::compiler {

Computation specialize(const Computation& computation, Index rows, std::optional<bool> training) {
  const bool trains = training.value_or(computation.updates_a_parameter());
  return rewrite(computation, [&](const Value& old, const Inputs& inputs, Graph& target) {
    if (old.node().kind == Node::Kind::training)
      return target.constant(trains ? 1 : 0, old.dtype());
    Node node = old.node();
    node.type = node.type.with_batch(rows);
    try {
      static_cast<void>(node.type.shape.size());
    } catch (const Error& error) {
      fail("{}: {}", old.label(), error.what());
    }
    return target.append(std::move(node), inputs);
  });
}

}  // namespace weft::compiler
