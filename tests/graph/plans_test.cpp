// What the compiler makes of a graph. Results would be right without any of this, only slower.

#include <algorithm>
#include <cmath>
#include <set>

#include "support.hpp"

namespace weft::test {
namespace {

/// Those of a tile.
std::vector<const compiler::BoundKernel*> kernels_of(const Program& program, Index rows) {
  std::vector<const compiler::BoundKernel*> kernels;
  for (const compiler::Group& group : plan_of(program, rows).groups) {
    for (const compiler::Call& call : group.last_tile.calls) kernels.push_back(call.target);
  }
  return kernels;
}

Index kernel_count(const Program& program, Index rows) {
  return std::ssize(kernels_of(program, rows));
}

/// The nodes that are left to run.
Index node_count(const Program& program, Index rows) {
  Index count = 0;
  for (const compiler::BoundKernel* kernel : kernels_of(program, rows))
    count += std::ssize(kernel->nodes);
  return count;
}

/// The variables that a kernel writes straight into.
Index updates_in_place(const Program& program, Index rows) {
  const compiler::Plan& plan = plan_of(program, rows);
  const std::size_t first_resident =
      compiler::Address::first_feed + program.computation().inputs.size() + plan.outputs.size();
  std::set<std::size_t> written;
  for (const compiler::Group& group : plan.groups) {
    for (const compiler::Call& call : group.last_tile.calls) {
      for (std::size_t i = 0; i < std::max<std::size_t>(call.target->stored.size(), 1); ++i) {
        const std::size_t block = group.last_tile.operands[call.first_operand - i].block;
        if (block >= first_resident) written.insert(block);
      }
    }
  }
  return std::ssize(written);
}

TEST_CASE("the passes drop, merge, fold and fuse") {
  Graph g;
  const Value x = g.input("x", {batch, 4});
  sin(x);
  const Value twice = exp(x) + exp(x);
  CHECK(node_count(compile({x}, {twice}), 3) == 2);
  CHECK(node_count(compile({x}, {twice}, {}, {.simplify = false}), 3) == 3);
  CHECK(node_count(compile({x}, {x * log(g.constant(2) + row_count(x))}), 3) == 1);
  CHECK(kernel_count(compile({x}, {relu(x + 1)}), 3) == 1);
  CHECK(kernel_count(compile({x}, {relu(x + 1)}, {}, {.fuse = false}), 3) == 2);
}

TEST_CASE("a large result of one instruction is made again, and not stored") {
  Graph g;
  const Value x = g.input("x", {batch, 90, 40});
  const Value y = batch_norm(x, "norm");
  const std::vector feeds{random_tensor({50, 90, 40}, 1)};
  const Program forward =
      compile({x}, {y, grad(sum(y * x), g.variable("norm.gain"))}, {}, {.training = true});
  CHECK(plan_of(forward, 50).arena_bytes < feeds[0].type().bytes() / 4);

  // Random formulas that pass over their rows several times.
  Random random;
  for (int trial = 0; trial < 12; ++trial) {
    Inputs made{x, x * g.variable("norm.gain")};
    const auto any = [&] { return made[random.below(std::ssize(made))]; };
    for (int i = 0; i < 8; ++i) {
      const Value other = random.below(3) == 0 ? any() : mean(any(), {0, 1});
      made.push_back(random.below(2) == 0 ? any() - other : relu(made.back()) * other);
    }
    const Program program = compile({x}, {made.back(), sum(any()), grad(sum(made.back()), x)});
    CHECK(std::ranges::equal(program(feeds), interpret(program, feeds), same_bits));
  }
}

TEST_CASE("what is 0 or 1 already is not tested again") {
  Graph g;
  const Value x = g.input("x", {batch});
  CHECK(node_count(compile({x}, {(x > 0 && x < 1) || x == 5}), 3) == 5);
  const Value numbers = vector_in(g, {0, 2, -0.5, NAN});
  CHECK(numbers_of(numbers && 1 - numbers) == Numbers{0, 1, 1, 1});
}

TEST_CASE("what no later stage reads is never stored whole") {
  Graph g;
  const Value x = g.input("x", {batch, 8});
  const Value loss = sum(square(dense(tanh(dense(x, 64)), 4)));
  const Program program = compile({x}, grad(loss, g.parameters()));
  const compiler::Plan& plan = plan_of(program, 1'000'000);
  CHECK(plan.arena_bytes + plan.scratch_bytes < 2'000'000);
}

TEST_CASE("an update rule is one region that stores only its variables, however it is spelled") {
  Graph g;
  const Value gradient = g.input("gradient", {300, 200});
  const Value w = g.parameter("w", {300, 200}, init::zeros());
  const Value m = g.state("m", Tensor::zeros({300, 200}));
  const Value v = g.state("v", Tensor::zeros({300, 200}));
  const Value next_m = m + (gradient - m) / 10;
  const Value next_v = maximum(abs(gradient), v * 0.99);
  const Updates mine{
      {w, w - sign(next_m) * tanh(next_m / (next_v + 1e-8))}, {v, next_v}, {m, next_m}};
  const std::vector<std::pair<Updates, std::size_t>> rules{{Sgd{}.update({w}, {gradient}), 1},
                                                           {Momentum{}.update({w}, {gradient}), 2},
                                                           {Adam{}.update({w}, {gradient}), 3},
                                                           {mine, 3}};
  for (const auto& [updates, variables] : rules) {
    const Program step = compile({gradient}, {}, updates);
    INFO(to_string(*step.plan(0)));
    std::vector<const compiler::BoundKernel*> kernels = kernels_of(step, 0);
    std::erase_if(kernels,
                  [](const compiler::BoundKernel* kernel) { return kernel->nodes[0].rank() == 0; });
    REQUIRE(kernels.size() == 1);
    CHECK(kernels[0]->stored.size() == variables);
    CHECK(updates_in_place(step, 0) >= static_cast<Index>(variables));
  }
}

TEST_CASE("a curve fit goes through its points once, with its gradient and all their sums") {
  Graph g(DType::f64);
  const Value x = g.input("x", {batch, 1});
  const Value y = g.input("y", {batch});
  const Value centres = g.parameter("centres", {3}, init::normal(1));
  const Value heights = g.parameter("heights", {3}, init::normal(1));
  const Value bell = exp(-square(x - centres));
  const Value own_rule = custom_gradient(bell, {centres}, [&](const Backward& at) {
    return at.adjoint * 2 * (x - centres) * at.output;
  });
  const Value loss = mean(square(sum(heights * own_rule, 1) - y));
  const Program step = compile({x, y}, {loss}, Sgd{}.minimize(loss));
  INFO(to_string(*step.plan(30'000)));
  const compiler::Plan& plan = plan_of(step, 30'000);
  const compiler::Routine& over_points = plan.groups[plan.stages[0].tasks[0].group].last_tile;
  REQUIRE(over_points.calls.size() == 1);
  CHECK(over_points.calls[0].target->stored.size() == 3);
  CHECK(plan.arena_bytes < 10'000);
}

TEST_CASE("a small network's step on one row is one routine, after the check of its label") {
  Graph g;
  const Value x = g.input("x", {batch, 12});
  const Value y = g.input("y", {batch}, DType::i32);
  const Value loss = mean(cross_entropy(dense(tanh(dense(relu(dense(x, 20)), 24)), 7), y));
  const Program step = compile({x, y}, {loss}, Momentum{}.minimize(loss));
  CHECK(kernel_count(step, 1) == 2);
  CHECK(updates_in_place(step, 1) == 12);
}

TEST_CASE("a slope is computed where it is used, and is not stored") {
  Graph g;
  const Value x = g.input("x", {batch, 64});
  const Value loss = sum(dense(sin(dense(sin(dense(x, 64)), 64)), 64));
  const Program step = compile({x}, {loss}, Sgd{}.minimize(loss));
  for (const compiler::BoundKernel* kernel : kernels_of(step, 64)) {
    for (const Value& stored : kernel->stored) CHECK(stored.op()->name() != "cos");
  }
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
  const Program swap = compile({}, {}, {{a, b}, {b, a}}, {.fuse = false});
  CHECK(updates_in_place(swap, 0) == 1);
  CHECK(plan_of(swap, 0).commits.size() == 1);
  // A region reads all before it writes any.
  CHECK(updates_in_place(compile({}, {}, {{a, b}, {b, a}}), 0) == 2);
}

}  // namespace
}  // namespace weft::test
