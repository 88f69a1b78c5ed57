// What the compiler makes of a graph. Results would be right without any of this, only slower.

#include <set>

#include "support.hpp"

namespace weft::test {
namespace {

/// The nodes that are left to run.
Index kernel_count(const Program& program, Index rows) {
  std::set<NodeId> nodes;
  for (const compiler::BoundKernel& kernel : plan_of(program, rows).kernels)
    nodes.insert(kernel.nodes.back().id());
  return std::ssize(nodes);
}

/// The variables that a kernel writes straight into.
Index updates_in_place(const Program& program, Index rows) {
  const compiler::Plan& plan = plan_of(program, rows);
  const std::size_t first_resident =
      compiler::Address::first_feed + program.computation().inputs.size() + plan.outputs.size();
  std::set<std::size_t> written;
  for (const compiler::Group& group : plan.groups) {
    for (const compiler::Call& call : group.last_tile.calls) {
      const std::size_t block = group.last_tile.operands[call.first_operand].block;
      if (block >= first_resident) written.insert(block);
    }
  }
  return std::ssize(written);
}

TEST_CASE("the passes drop, merge, fold and fuse") {
  Graph g;
  const Value x = g.input("x", {batch, 4});
  sin(x);
  const Value twice = exp(x) + exp(x);
  CHECK(kernel_count(compile({x}, {twice}), 3) == 2);
  CHECK(kernel_count(compile({x}, {twice}, {}, {.simplify = false}), 3) == 3);
  CHECK(kernel_count(compile({x}, {x * log(g.constant(2) + row_count(x))}), 3) == 1);
  CHECK(kernel_count(compile({x}, {relu(x + 1)}), 3) == 1);
  CHECK(kernel_count(compile({x}, {relu(x + 1)}, {}, {.fuse = false}), 3) == 2);
}

TEST_CASE("what no later stage reads is never stored whole") {
  Graph g;
  const Value x = g.input("x", {batch, 8});
  const Value loss = sum(square(dense(tanh(dense(x, 64)), 4)));
  const Program program = compile({x}, grad(loss, g.parameters()));
  const compiler::Plan& plan = plan_of(program, 1'000'000);
  CHECK(plan.arena_bytes + plan.scratch_bytes < 2'000'000);
}

TEST_CASE("an optimiser's step on a weight is fused into one kernel for each variable") {
  const auto kernels_for_one_more_weight = [](const auto& optimizer,
                                              const CompileOptions& options) {
    const auto kernels_for = [&](int count) {
      Graph g;
      Inputs weights;
      Inputs gradients;
      for (int i = 0; i < count; ++i) {
        weights.push_back(g.parameter(g.unused_name("w"), {30, 20}, init::zeros()));
        gradients.push_back(g.input("gradient", {30, 20}));
      }
      return kernel_count(compile(gradients, {}, optimizer.update(weights, gradients), options), 0);
    };
    return kernels_for(2) - kernels_for(1);
  };
  CHECK(kernels_for_one_more_weight(Sgd{}, {}) == 1);
  CHECK(kernels_for_one_more_weight(Momentum{}, {}) == 2);
  CHECK(kernels_for_one_more_weight(Adam{}, {}) == 3);
  CHECK(kernels_for_one_more_weight(Adam{}, {.fuse = false}) > 9);
}

TEST_CASE("a training step is fused, has two shared stages, and updates its weights in place") {
  Graph g;
  const Value x = g.input("x", {batch, 200});
  const Value y = g.input("y", {batch}, DType::i32);
  const Value loss = mean(cross_entropy(dense(relu(dense(x, 128)), 10), y));
  for (const Updates& updates :
       {Sgd{}.minimize(loss), Momentum{}.minimize(loss), Adam{}.minimize(loss)}) {
    const Program step = compile({x, y}, {loss}, updates);
    for (const Index rows : {1, 32, 256}) {
      INFO(to_string(*step.plan(rows)));
      CHECK(kernel_count(step, rows) <
            kernel_count(compile({x, y}, {loss}, updates, {.fuse = false}), rows));
      // Only a counter of steps, which every weight's update reads, may be copied in at the end.
      const std::vector<compiler::Commit>& copied = plan_of(step, rows).commits;
      for (const compiler::Commit& commit : copied) CHECK(commit.variable.label() == "adam.step");
      CHECK(updates_in_place(step, rows) + std::ssize(copied) ==
            std::ssize(step.computation().updates));
    }
    CHECK(std::ranges::count(plan_of(step, 256).stages, true, &compiler::Stage::shared) == 2);
  }
}

TEST_CASE("an update is copied in at the end while another step needs the old value") {
  Graph g;
  const Value a = g.state("a", Tensor::zeros({4}));
  const Value b = g.state("b", Tensor::zeros({4}));
  const Program swap = compile({}, {}, {{a, b}, {b, a}});
  CHECK(updates_in_place(swap, 0) == 1);
  CHECK(plan_of(swap, 0).commits.size() == 1);
}

}  // namespace
}  // namespace weft::test
