// Fixes the symbolic sizes and the training flag. Later passes then see exact sizes, and `simplify`
// can drop the branch that is not taken. An op may also take a form that suits those sizes but
// sums in another order. That is done here because the interpreter runs this pass too, and no later
// one changes a bit. For 32 rows, in a program that predicts:
//
//     where(training, dropped, x) [batch, 8]   ->   where(0, dropped, x) [32, 8]
//     matmul(x, transpose(w))                  ->   one product, which reads w as it lies

#include <weft/graph/compile/passes.hpp>
#include <weft/graph/compile/sites.hpp>
#include <weft/graph/transform.hpp>

namespace weft::compiler {

Computation specialize(const Computation& computation, const Sizes& sizes,
                       std::optional<bool> training) {
  const bool trains = training.value_or(computation.updates_a_parameter());
  return rewrite(computation, [&](const Value& old, const Inputs& inputs, Graph& target) {
    if (old.node().kind == Node::Kind::training)
      return target.constant(trains ? 1 : 0, old.dtype());
    Node node = with_exact_sizes(old, inputs, sizes);
    const Value regrouped = node.op ? node.op->regroup(inputs, node.type) : Value();
    return regrouped.empty() ? target.append(std::move(node), inputs) : labelled_as(old, regrouped);
  });
}

}  // namespace weft::compiler
