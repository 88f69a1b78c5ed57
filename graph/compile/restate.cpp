// Puts a formula that holds in floating point in the place of one that overflows or cancels. Users
// write formulas as their textbooks do, and should still get finite values. This changes results,
// so it runs for the interpreter too and cannot be turned off.
//
//     log(sigmoid(x))   ->   -softplus(-x)

#include <weft/graph/compile/passes.hpp>
#include <weft/graph/loop.hpp>

namespace weft::compiler {

Computation restate(const Computation& computation) {
  return rewrite(computation, [](const Value& old, const Inputs& inputs, Graph& target) {
    const Value image = target.append(with_body_changed(old.node(), restate), inputs);
    const auto better = old.node().op ? old.node().op->restate(image) : std::nullopt;
    return better ? better->value.named(old.label()) : image;
  });
}

}  // namespace weft::compiler
