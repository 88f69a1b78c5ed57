// Every back end against the unfused interpreter, bit for bit. WEFT_RANDOM_FORMULAS=FIRST,COUNT
// runs other seeds.

#include <weft/graph/kernels/instruction_set.hpp>
#include <weft/graph/run/workspace.hpp>

#include <algorithm>
#include <cstdlib>

#include "random_formula.hpp"

namespace weft::test {
namespace {

/// The outputs and then the variables after a run, which is undone.
std::vector<Tensor> outcome_of(const RandomFormula& formula,
                               const std::function<std::vector<Tensor>()>& run) {
  std::vector<Tensor> before;
  for (const Tensor& variable : formula.variables) before.push_back(variable.clone());
  std::vector<Tensor> results = run();
  for (std::size_t i = 0; i < before.size(); ++i) {
    results.push_back(formula.variables[i].clone());
    Tensor(formula.variables[i]).assign(before[i]);
  }
  return results;
}

/// Runs a plan whose outputs, and whose kernels' own scratch, end at a guard page.
std::vector<Tensor> run_guarded(const Program& program, const std::vector<Tensor>& feeds,
                                GuardedMemory& memory, Index& code_bytes) {
  const auto plan = std::make_shared<compiler::Plan>(
      compiler::make_plan(program.executable(), 0, program.options()));
  code_bytes += plan->code_bytes;
  for (compiler::BoundKernel& bound : plan->kernels) {
    bound.kernel = [kernel = std::move(bound.kernel), &memory,
                    bytes = bound.scratch_bytes](Operands at) {
      GuardedMemory::Mark mark = memory.mark();
      kernel({at.pointers, at.first_row, memory.take(bytes, true, alignment)});
      memory.reset(mark);
    };
  }
  std::vector<Tensor> outputs;
  for (const Type& type : plan->outputs) outputs.push_back(memory.take(type, outputs.size() != 1));
  detail::Workspace workspace(plan);
  workspace.attach(feeds, outputs);
  workspace.run(0);
  return outputs;
}

/// Gives the bytes of code that it has generated.
Index check_formula(std::uint64_t seed, const std::vector<std::string>& sets,
                    GuardedMemory& memory) {
  memory.reset();
  const RandomFormula formula(seed, memory);
  const Program plain(formula.computation);
  const std::vector<Tensor> expected =
      outcome_of(formula, [&] { return interpret(plain, formula.feeds); });
  const GuardedMemory::Mark mark = memory.mark();
  Index code_bytes = 0;
  const auto check_with = [&](const std::string& set, const CompileOptions& options) {
    memory.reset(mark);
    const Program program(formula.computation, options);
    const std::vector<Tensor> actual = outcome_of(
        formula, [&] { return run_guarded(program, formula.feeds, memory, code_bytes); });
    const auto wrong = std::ranges::mismatch(actual, expected, same_bits).in1 - actual.begin();
    if (wrong == std::ssize(actual)) return;
    FAIL_CHECK(fmt::format("seed {} on {}: result {} is\n{}, not\n{}, in the\n{}", seed, set, wrong,
                           actual[wrong], expected[wrong], *program.plan(0)));
  };
  for (const std::string& set : sets) {
    with_instruction_set(set, [&] {
      check_with(set, {});
      check_with(set, {.generate_code = false});
      if (seed % 4 == 0)
        check_with(set, {.simplify = seed % 8 == 0, .fuse = seed % 3 == 0, .tile = seed % 5 < 3});
    });
  }
  return code_bytes;
}

TEST_CASE(
    "random formulas: every back end gives the interpreter's bits, and stays in its buffers") {
  const char* given = std::getenv("WEFT_RANDOM_FORMULAS");
  const std::vector<Index> range =
      whole_numbers(0, 1'000'000'000).parse(given != nullptr ? given : "0,2000").value();
  const std::vector<std::string> sets = sets_with_fma();
  GuardedMemory memory;
  Index code_bytes = 0;
  with_threads(1, [&] {
    for (Index seed = range.at(0); seed < range[0] + range.at(1); ++seed) {
      INFO(seed);
      code_bytes += check_formula(seed, sets, memory);
    }
  });
  CHECK((code_bytes > 0) == generates_code());
}

}  // namespace
}  // namespace weft::test
