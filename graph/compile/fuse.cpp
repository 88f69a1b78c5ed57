// Lets each op take over the work of inputs that only it reads, so that their results stay in
// registers and are never stored. A fused kernel rounds as its parts do, so no bit changes.
//
//     t = x + b;  y = relu(t)   ->   y = relu(add(x, b)), one kernel

#include <weft/graph/compile/passes.hpp>
#include <weft/graph/compile/sites.hpp>
#include <weft/graph/transform.hpp>

namespace weft::compiler {

Computation fuse(const Computation& computation, Index rows) {
  Sites sites(computation, rows);
  return rewrite(computation, [&](const Value& old, const Inputs& inputs, Graph& target) {
    const Value fused = sites.ask(&Op::fuse, old, inputs, target);
    return fused.empty() ? copy_node(old, inputs, target) : fused;
  });
}

}  // namespace weft::compiler
