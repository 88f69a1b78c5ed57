#include "support.hpp"

namespace weft::test {
namespace {

template <class T>
concept TakesAsAxis = requires(Value x, T axis) { max(x, axis); };
static_assert(TakesAsAxis<int> && !TakesAsAxis<double>);

TEST_CASE("a wrong shape or type is refused as the node is made") {
  Graph g;
  const Value x = g.input("x", {batch, 19});
  const Value labels = g.input("labels", {batch}, DType::i32);
  const Value w = g.parameter("hidden.weight", {20, 32}, init::zeros());
  check_error([&] { matmul(x, w); },
              {"matmul", "x [batch, 19]", "hidden.weight [20, 32]", "19 and 20 differ"});
  check_error([&] { x + w; }, {"add", "x [batch, 19]", "cannot broadcast"});
  check_error([&] { sum(x, 1) * labels; }, {"multiply", "labels", "i32", "cast"});
  check_error([&] { exp(labels); }, {"exp", "labels", "float"});
  check_error([&] { labels * 0.5; }, {"labels", "0.5", "whole number"});
  check_error([&] { sum(x, 2); }, {"sum", "x [batch, 19]", "no axis 2"});
  check_error([&] { reshape(x, {19}); }, {"reshape", "batch"});
  check_error([&] { unstack(x, 0); }, {"unstack", "batch"});
  check_error([&] { gather(w, x); }, {"gather", "i32"});
  check_error([&] { cross_entropy(x, w); }, {"cross_entropy", "hidden.weight"});
  check_error([&] { grad(x, w); }, {"x [batch, 19]", "not a scalar"});
  check_error([&] { x + Value(); }, {"empty"});
  check_error([&] { dense(x, 3, "hidden"); }, {"already", "hidden.weight"});
}

TEST_CASE("a Value from another graph is refused") {
  const Value mine = Graph().input("mine", {2});
  const Value theirs = Graph().input("theirs", {2});
  check_error([&] { mine + theirs; }, {"add", "theirs", "another graph"});
  check_error([&] { compile({mine}, {mine, theirs}); }, {"theirs", "another graph"});
  check_error([&] { grad(sum(mine), theirs); }, {"theirs", "another graph"});
}

TEST_CASE("a size that overflows is refused") {
  Graph g;
  constexpr Index huge = Index{1} << 40;
  check_error([&] { g.input("x", {huge, huge}); }, {"input x", "overflows"});
  check_error([&] { g.parameter("w", {huge, huge}, init::zeros()); }, {"parameter w", "overflows"});
  check_error([&] { g.input("a", {huge, 1}) * g.input("b", {huge}); }, {"multiply", "overflows"});
  const Value x = g.input("x", {batch, 1});
  const Program program = compile({x}, {sum(broadcast_to(x, {batch, huge}).named("wide"))});
  check_error([&] { program({Tensor::zeros({1000, 1})}); }, {"wide", "overflows"});
}

TEST_CASE("a program that cannot be right is refused") {
  Graph g;
  const Value x = g.input("x", {2});
  const Value w = g.parameter("w", Tensor::zeros({2}));
  check_error([&] { compile({x}, {}, {{w, w + x}, {w, w - x}}); }, {"w", "two updates"});
  check_error([&] { compile({}, {w + x}); }, {"input x", "not fed"});
  check_error([&] { compile({x}, {}, {{w, sum(x)}}); }, {"variable w", "f32 [2]", "f32 []"});
  check_error([&] { compile({x}, {}, {{x, w}}); }, {"x [2]", "not a variable"});
}

TEST_CASE("a step that throws changes no variable") {
  for (const Index rows : {1, 3000}) {
    Graph g;
    const Value x = g.input("x", {batch, 64});
    const Value y = g.input("y", {batch}, DType::i32);
    const Value counter = g.state("counter", Tensor::zeros({}));
    const Value loss = mean(cross_entropy(dense(relu(dense(x, 64)), 3), y));
    const Program step =
        compile({x, y}, {loss}, Updates{{counter, counter + 1}} + Adam{}.minimize(loss));
    const Tensor features = random_tensor({rows, 64}, 1);
    Tensor labels = random_labels(rows, 3, 2);
    step({features, labels});
    const Tensors before = read_variables(g);

    check_error([&] { step({features}); }, {"input y", "not fed"});
    check_error([&] { step({features.cast(DType::f64), labels}); }, {"input x", "f32", "f64"});
    check_error([&] { step({random_tensor({rows, 63}, 1), labels}); }, {"input x", "63"});
    check_error([&] { step({features, random_labels(rows + 1, 3, 2)}); }, {"input y", "rows"});
    labels.elements<std::int32_t>().back() = 3;
    check_error([&] { step({features, labels}); }, {"cross_entropy", "index 3 in y", "0 to 2"});
    for (const auto& [name, tensor] : read_variables(g)) CHECK(identical(tensor, before.at(name)));

    labels.elements<std::int32_t>().back() = 0;
    step({features, labels});
    CHECK(g.read(counter).item() == 2);
  }
}

TEST_CASE("kernels report what they cannot compute") {
  Graph g;
  const Value zeros = g.state("zeros", Tensor::zeros({2, 2}));
  check_error([&] { numbers_of(solve(zeros, zeros)); }, {"solve", "singular"});
  check_error([&] { numbers_of(cholesky(zeros)); }, {"cholesky", "positive definite"});
  check_error([&] { numbers_of(cast(1 / zeros, DType::i32)); }, {"inf", "i32", "cast"});
  check_error([&] { numbers_of(gather(zeros, g.constant(-1, DType::i32))); },
              {"gather", "index -1"});
}

}  // namespace
}  // namespace weft::test
