// Makes a graph on one rank's rows compute what it would on the rows of all ranks. Each op says how
// its results combine, and a collective node goes in there, so no learner holds code for MPI.
//
//     sum(x, 0) / row_count(x)   ->   over_ranks(sum(x, 0)) / over_ranks(row_count(x))

#include <weft/graph/compile/passes.hpp>
#include <weft/graph/transform.hpp>

#include <algorithm>
#include <cstring>

namespace weft::compiler {
namespace {

/// Combines its first input over all ranks. A second input is the collective that must come before
/// it: ranks with different numbers of rows get different plans, yet must meet in one order.
struct Collective final : Op {
  Collective(std::shared_ptr<const Ranks> group, Combine kind)
      : ranks(std::move(group)), how(kind) {}

  std::string name() const override { return "over_ranks"; }
  Type infer(const Inputs& inputs) const override { return inputs[0].type(); }
  Kernel kernel(const Signature& signature) const override {
    return [this, type = signature.output](Operands at) {
      std::memcpy(at.output<void>(), at.input<void>(0), type.bytes());
      ranks->combine(how, at.output<void>(), type.shape.size(), type.dtype);
    };
  }
  Traits traits() const override { return {.never_throws = true}; }

  std::shared_ptr<const Ranks> ranks;
  Combine how;
};

}  // namespace

Computation distribute(const Computation& computation) {
  const std::shared_ptr<const Ranks> ranks = computation.graph.ranks();
  Value latest;
  const auto combine = [&](Combine how, const Value& local) {
    return latest = apply_op(Collective(ranks, how),
                             latest.empty() ? Inputs{local} : Inputs{local, latest});
  };
  const auto spread = [&](const Value& old, const Inputs& inputs, Graph& target) {
    const Value local = copy_node(old, inputs, target);
    if (std::count(old.shape().begin(), old.shape().end(), batch) > 1)
      fail("{} pairs rows with rows, so it cannot be distributed", old);
    return old.node().op ? old.node().op->over_ranks({inputs, local, ranks->rank(), combine})
                         : local;
  };

  // Ops without inputs, such as the count of rows, go first. A backward pass then need not wait for
  // the sum of the loss.
  std::vector<Value> early(computation.graph.size());
  bool started = false;
  return rewrite(computation, [&](const Value& old, const Inputs& inputs, Graph& target) {
    if (!std::exchange(started, true)) {
      for (const Value& node : ancestors(computation.graph, computation.results())) {
        if (node.node().op && node.node().inputs.empty())
          early[node.id()] = spread(node, {}, target);
      }
    }
    return early[old.id()].empty() ? spread(old, inputs, target) : early[old.id()];
  });
}

}  // namespace weft::compiler
