// Weft inside someone else's program.

#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/parallel_for.h>
#include <pthread.h>

#include <algorithm>
#include <set>
#include <thread>

#include "support.hpp"

namespace weft::test {
namespace {

TEST_CASE("a thread that waits within a run takes up none of the caller's tasks") {
  Graph g;
  const Value x = g.input("x", {batch, 128});
  const Program program = compile({x}, {dense(relu(dense(x, 256)), 128)});
  const Tensor feed = random_tensor({256, 128}, 1);
  tbb::enumerable_thread_specific<int> depth(0);
  std::atomic<int> reentries = 0;
  with_threads(4, [&] {
    for (int round = 0; round < 12; ++round) {
      tbb::parallel_for(0, 24, [&](int) {
        reentries += depth.local()++;
        program({feed});
        --depth.local();
      });
    }
  });
  CHECK(reentries == 0);
}

TEST_CASE("the caller's own TBB loops keep their subnormals") {
  std::atomic<int> flushed = 0;
  // A new thread, so that Weft is the first on it to use TBB.
  std::jthread([&] {
    Graph g;
    const Value x = g.input("x", {batch, 256});
    const Value loss = mean(square(dense(x, 256)));
    fit(compile({x}, {loss}, Sgd{}.minimize(loss)), {Tensor::zeros({1024, 256})},
        {.epochs = 1, .batch_size = 512});
    tbb::parallel_for(0, 1000, [&](int) {
      const volatile double tiny = 1e-310;
      flushed += tiny * 1e300 == 0 ? 1 : 0;
    });
  }).join();
  CHECK(flushed == 0);
}

/// Products that pack both operands, and linear algebra in blocks.
void* train_and_solve(void* result) {
  with_threads(1, [&] {
    Graph g;
    const Value x = g.input("x", {batch, 256});
    const Value loss = mean(square(dense(relu(dense(x, 256)), 256) - x));
    fit(compile({x}, {loss}, Adam{}.minimize(loss)), {random_tensor({256, 256}, 1)},
        {.epochs = 1, .batch_size = 128});
    const Value a = 4 * identity_matrix(g, 120, DType::f32);
    *static_cast<double*>(result) = numbers_of(sum(solve(cholesky(a), a)))[0];
  });
  return nullptr;
}

TEST_CASE("a thread with a small stack can train") {
#ifdef __SANITIZE_ADDRESS__
  constexpr std::size_t bytes = std::size_t{128} << 10U;  // Its frames are several times as large.
#else
  constexpr std::size_t bytes = std::size_t{64} << 10U;
#endif
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  REQUIRE(pthread_attr_setstacksize(&attributes, std::max<std::size_t>(bytes, PTHREAD_STACK_MIN)) ==
          0);
  pthread_attr_setguardsize(&attributes, std::size_t{1} << 20U);
  pthread_t thread{};
  double result = 0;
  REQUIRE(pthread_create(&thread, &attributes, train_and_solve, &result) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  CHECK(result == 240);
}

TEST_CASE("the plans of a program share what they fold") {
  Graph g;
  const Value x = g.input("x", {batch, 40});
  const Value points = g.constant(random_tensor({500, 40}, 1));
  const Program program =
      compile({x}, {squared_distance(x, points / 2), matmul(x, transpose(points * row_count(x)))});
  std::set<const void*> large;
  for (const Index rows : {1, 2, 3}) {
    const Tensor feed = random_tensor({rows, 40}, 2);
    for (const std::size_t i : {0, 1})
      CHECK(gap(program({feed})[i], interpret(program, {feed})[i]) < 1e-5);
    for (const Tensor& resident : plan_of(program, rows).residents) {
      if (resident.size() == 20'000) large.insert(resident.data());
    }
  }
  CHECK(large.size() == 1 + 3);
}

TEST_CASE("a program's cache of plans is bounded in bytes") {
  Graph g;
  const Value x = g.input("x", {batch});
  const Program program =
      compile({x}, {sum(x) * (g.constant(Tensor::zeros({3'000'000})) + row_count(x))});
  std::vector<std::weak_ptr<const Plan>> plans;
  for (Index rows = 1; rows <= 7; ++rows) plans.emplace_back(program.plan(rows));
  // Each has 12 MB of its own: the one in use, and two within 32 MB.
  CHECK(std::ranges::count(plans, false, &std::weak_ptr<const Plan>::expired) == 3);
  CHECK(!plans.back().expired());
}

/// Reverses each row by way of the scratch.
struct Reverse final : CustomOp<Reverse> {
  explicit Reverse(Index asked) : bytes(asked) {}

  std::string name() const override { return "reverse"; }
  Type infer(const Inputs& in) const override { return in[0].type(); }
  Index scratch_bytes(const Signature& /*signature*/) const override { return bytes; }
  Split split(const Signature& /*signature*/) const override { return Split::rows({0}); }
  template <class T>
  void compute(Arguments<T> at) const {
    for (Index first = 0; first < at.output().size(); first += 16) {
      std::copy_n(&at.input(0)[first], 16, at.scratch());
      std::reverse_copy(at.scratch(), at.scratch() + 16, &at.output()[first]);
    }
  }

  Index bytes;
};

TEST_CASE("a user's op gets its scratch from the plan") {
  const Tensor feed = random_tensor({5000, 16}, 1);
  const Value x = Graph().input("x", {batch, 16});
  const Program twice = compile({x}, {apply_op(Reverse(128), {apply_op(Reverse(128), {x})})});
  with_threads(3, [&] { CHECK(identical(twice({feed})[0], feed)); });
  check_ok(check_op(Reverse(128), {feed.rows(0, 3)}, {.order = 0}));
  check_contains(to_string(check_op(Reverse(64), {feed.rows(0, 3)}, {.order = 0})),
                 {"WRONG", "64 bytes of scratch"});
}

}  // namespace
}  // namespace weft::test
