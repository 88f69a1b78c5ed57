// The promises of generated code that random formulas cannot show.

#include <weft/graph/kernels/instruction_set.hpp>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <fstream>

#include "support.hpp"

namespace weft::test {
namespace {

Program some_formula(const CompileOptions& options = {}) {
  Graph g;
  const Value x = g.input("x", {batch, 5});
  return compile({x}, {softmax(x * tanh(x))}, {}, options);
}

/// How many of the process's mappings without a file have these permissions.
Index anonymous_mappings(std::string_view permissions) {
  std::ifstream maps("/proc/self/maps");
  Index count = 0;
  for (std::string line; std::getline(maps, line);)
    count +=
        line.find(permissions) != std::string::npos && line.find_first_of("/[") == std::string::npos
            ? 1
            : 0;
  return count;
}

/// Runs `work` in a child process that is refused any memory with all of `protection`, as a strict
/// system would refuse it, or is ended if it asks. Gives whether `work` returned true.
bool holds_without(unsigned protection, unsigned verdict, const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    constexpr unsigned third_argument = offsetof(seccomp_data, args) + 2 * sizeof(std::uint64_t);
    std::array<sock_filter, 8> rules{{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
                                      {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, SYS_mmap},
                                      {BPF_JMP | BPF_JEQ | BPF_K, 0, 4, SYS_mprotect},
                                      {BPF_LD | BPF_W | BPF_ABS, 0, 0, third_argument},
                                      {BPF_ALU | BPF_AND | BPF_K, 0, 0, protection},
                                      {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, protection},
                                      {BPF_RET | BPF_K, 0, 0, verdict},
                                      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}}};
    const sock_fprog filter{rules.size(), rules.data()};
    const bool is_confined = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                             prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
    _exit(is_confined && work() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST_CASE("generated code can be turned off, and goes when its plan does" *
          doctest::skip(!generates_code())) {
  const Index before = anonymous_mappings("r-xp");
  {
    const Program generated = some_formula();
    const Program portable = some_formula({.generate_code = false});
    CHECK(plan_of(portable, 3).code_bytes == 0);
    CHECK(anonymous_mappings("r-xp") == before);
    CHECK(plan_of(generated, 3).code_bytes > 0);
    CHECK(anonymous_mappings("r-xp") > before);
  }
  CHECK(anonymous_mappings("r-xp") == before);
}

TEST_CASE("a program's plans share the code that does not depend on the rows" *
          doctest::skip(!generates_code())) {
  Graph g;
  const Value x = g.input("x", {batch, 5});
  const Value w = g.parameter("w", {5, 300}, init::normal(1));
  const Program program = compile({x}, {matmul(x, tanh(w))});
  std::shared_ptr<const Plan> first = program.plan(40);
  REQUIRE(plan_of(program, 40).code_bytes > 0);
  // No new code is needed, so none can be refused.
  CHECK(holds_without(PROT_EXEC, SECCOMP_RET_KILL_PROCESS,
                      [&] { return plan_of(program, 41).code_bytes > 0; }));

  // The code outlives the plan that made it.
  const std::weak_ptr<const Plan> gone = std::exchange(first, {});
  for (Index rows = 41; !gone.expired(); ++rows) static_cast<void>(program.plan(rows));
  const std::vector<Tensor> feeds{random_tensor({50, 5}, 1)};
  CHECK(identical(program(feeds)[0], interpret(program, feeds)[0]));
}

TEST_CASE("no page is ever writable and executable, and none need be executable" *
          doctest::skip(!generates_code())) {
  const Tensor x = random_tensor({3, 5}, 1);
  const Tensor expected = some_formula()({x})[0];
  const auto runs = [&](bool with_code) {
    const Program program = some_formula();
    return identical(program({x})[0], expected) &&
           (plan_of(program, 3).code_bytes > 0) == with_code;
  };
  CHECK(
      holds_without(PROT_WRITE | PROT_EXEC, SECCOMP_RET_KILL_PROCESS, [&] { return runs(true); }));
  CHECK(holds_without(PROT_EXEC, SECCOMP_RET_ERRNO | EACCES,
                      [&] { return runs(false) && runs(false); }));
}

TEST_CASE("generated code does not depend on the rounding mode in which it was planned") {
  const Value x = Graph().input("x", {1000});
  const Program program = compile({x}, {exp(x) + sin(x) + erf(x)});
  REQUIRE(std::fesetround(FE_TOWARDZERO) == 0);
  static_cast<void>(program.plan(0));
  REQUIRE(std::fesetround(FE_TONEAREST) == 0);
  const std::vector<Tensor> feeds{random_tensor({1000}, 1, DType::f32, -5, 5)};
  CHECK(identical(program(feeds)[0], interpret(program, feeds)[0]));
}

TEST_CASE("a small product does not unroll the formula that it reads") {
  Graph g;
  const Value x = g.input("x", {1, 8});
  const Value w = g.input("w", {8, 256});
  const Program program = compile({x, w}, {matmul(x, sin(sin(sin(w))))});
  CHECK(plan_of(program, 0).code_bytes < 60'000);
}

/// Any bits at all, or else a usual exponent and a fraction with long runs of ones or zeros.
Tensor awkward_numbers(Index count, DType dtype, Random& random) {
  Tensor numbers = Tensor::uninitialized({{count}, dtype});
  dispatch_float(dtype, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    for (T& x : numbers.elements<T>()) {
      x = std::bit_cast<T>(static_cast<scalar::detail::Bits<T>>(random.bits()));
      const T near_a_power = 1 + static_cast<T>(random.below(9) - 4) * Limits::epsilon() / 2;
      int exponent = 0;
      if (random.below(2) == 0)
        x = std::ldexp(random.below(3) == 0 ? near_a_power : std::frexp(x, &exponent),
                       static_cast<int>(random.below(60)) - 30);
      if (random.below(50) == 0)
        x = std::array<T, 5>{0, -T{0}, INFINITY, NAN, Limits::min()}.at(random.below(5));
    }
  });
  return numbers;
}

TEST_CASE("dividing by one number gives the bits of a division, whatever the two numbers are") {
  Random random;
  for (const DType dtype : {DType::f32, DType::f64}) {
    const auto draw = [&](Index count) { return awkward_numbers(count, dtype, random); };
    Graph g(dtype);
    const Value a = g.input("a", {batch});
    const Value b = g.input("b", {1});
    for (const std::string& set : instruction_sets()) {
      with_instruction_set(set, [&] {
        const Program program = compile({a, b}, {a / b});
        Tensor dividends = draw(1000);
        for (int turn = 0; turn < 600; ++turn) {
          // A vector with one very large lane is divided after all, so each turn has fewer of
          // those.
          if (turn % 100 == 50)
            dividends = compile({a}, {where(abs(a) < 1e12, a, 1 / a)})({draw(1000)})[0];
          const std::vector<Tensor> feeds{dividends, draw(1)};
          REQUIRE(same_bits(program(feeds)[0], interpret(program, feeds)[0]));
        }
      });
    }
  }
}

/// Trains on products of each layout, sums of each kind, and most functions.
std::string weights_after_training(DType dtype, Index rows) {
  Graph g(dtype);
  const Value x = g.input("x", {batch, 150});
  const Value y = g.input("y", {batch}, DType::i32);
  const auto weights = [&](const Shape& shape, const char* name = "weights") {
    return g.parameter(fmt::format("{} {}", name, shape), shape, init::uniform(-0.3, 0.3));
  };
  const Value wide = gelu(matmul(x, weights({150, 37})) + weights({37}));
  const Value narrow = tanh(matmul(wide, transpose(weights({5, 37}))) + weights({5}));
  const Value logits =
      sin(narrow) - softplus(squared_distance(layer_norm(wide), weights({5, 37}, "centres")));
  const Value loss =
      mean(cross_entropy(logits, y)) + mean(log1p(square(matmul(x, weights({150})))));
  const Program step = compile({x, y}, {loss}, Momentum{}.minimize(loss));
  for (int i = 0; i < 3; ++i)
    step({random_tensor({rows, 150}, i, dtype), random_labels(rows, 5, i)});
  std::string bytes;
  for (const auto& [name, tensor] : read_variables(g))
    bytes.append(static_cast<const char*>(tensor.data()), tensor.type().bytes());
  return bytes;
}

TEST_CASE("training gives the same bits on every processor with fused multiply-adds") {
  for (const std::string& set : sets_with_fma()) {
    for (const int threads : {1, 3}) {
      std::string bytes;
      with_instruction_set(set, [&] {
        with_threads(threads, [&] {
          for (const Index rows : {1, 70, 1500})
            bytes +=
                weights_after_training(DType::f32, rows) + weights_after_training(DType::f64, rows);
        });
      });
      // It changes with any formula or order of summation, but must then change alike on Arm.
      CHECK_MESSAGE(Random().split(bytes).bits() == 10'401'716'094'276'002'592U, set);
    }
  }
}

}  // namespace
}  // namespace weft::test
