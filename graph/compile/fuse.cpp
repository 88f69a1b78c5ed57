// Lets a user's op take over the work of inputs that only it reads, with a kernel of its own.
// Built-in ops fuse later, and in general; see regions.cpp.
//
//     t = 2 * x;  y = my_op(t)   ->   y = my_scaled_op(x)

#include <weft/graph/compile/passes.hpp>
#include <weft/graph/compile/sites.hpp>
#include <weft/graph/transform.hpp>
#include <weft/graph/tuple.hpp>

namespace weft::compiler {

Computation fuse(const Computation& computation, Index rows) {
  bool has_users_ops = false;
  for (NodeId id = 0; id < computation.graph.size() && !has_users_ops; ++id) {
    const Op* op = computation.graph[id].op();
    has_users_ops = op != nullptr && op->kind_key() == nullptr && !is_tuple(computation.graph[id]);
  }
  if (!has_users_ops) return computation;
  Sites sites(computation, rows);
  return rewrite(computation, [&](const Value& old, const Inputs& inputs, Graph& target) {
    const Value fused = sites.ask(&Op::fuse, old, inputs, target);
    return fused.empty() ? copy_node(old, inputs, target) : fused;
  });
}

}  // namespace weft::compiler
