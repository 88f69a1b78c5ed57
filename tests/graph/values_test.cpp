// What a Value and a Tensor may be used as in plain C++.

#include <weft/graph/substitute.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_set>

#include "support.hpp"

namespace weft::test {
namespace {

template <class T>
concept AsksAQuestion = requires(T a, T b) { a < b ? 1 : 0; } ||
                        requires(T a, T b) { a == b ? 1 : 0; } || requires(T a) { !a ? 1 : 0; };
template <class T>
concept LendsElements =
    requires(T&& tensor) { std::forward<T>(tensor).template elements<float>(); };

static_assert(AsksAQuestion<int> && !AsksAQuestion<Value>);
static_assert(!std::is_constructible_v<bool, Value>);
static_assert(!std::equality_comparable<Value> && !std::totally_ordered<Value>);
static_assert(LendsElements<Tensor&> && !LendsElements<Tensor> && !LendsElements<const Tensor>);

TEST_CASE("equality and logic on Values are elementwise") {
  Graph g;
  const Value a = vector_in(g, {-1, 0, 2, 5, NAN});
  const Value b = vector_in(g, {-1, 1, 2, 0, NAN});
  CHECK(numbers_of(a == b) == Numbers{1, 0, 1, 0, 0});
  CHECK(numbers_of(a != b) == Numbers{0, 1, 0, 1, 1});
  CHECK(numbers_of(a <= b) == Numbers{1, 1, 1, 0, 0});
  CHECK(numbers_of(!a) == Numbers{0, 1, 0, 0, 0});
  CHECK(numbers_of(a > 0 && a < 3) == Numbers{0, 0, 1, 0, 0});
  CHECK(numbers_of(a < 0 || a > 3) == Numbers{1, 0, 0, 1, 0});
  CHECK(numbers_of(a && b) == Numbers{1, 0, 1, 0, 1});
  CHECK(numbers_of(0 || g.constant(Tensor::from({0, 7}, {2}))) == Numbers{0, 1});
}

TEST_CASE("a chain of comparisons is refused") {
  const Value a = vector_in(Graph(), {5});
  check_error([&] { static_cast<void>(operator<(0 < a, 3)); }, {"a < x && x < b"});
  check_error([&] { static_cast<void>(operator>=(3 >= cast(a, DType::i32), 0)); },
              {"a < x && x < b"});
  const Value mask = a > 0;
  CHECK(numbers_of(mask < 0.5) == Numbers{0});
  CHECK(numbers_of(step_function(a) > 0.5) == Numbers{1});
}

TEST_CASE("Values have an identity, an order and a hash") {
  Graph g;
  const Value a = vector_in(g, {1});
  const Value b = vector_in(g, {1});
  const Value elsewhere = vector_in(Graph(), {1});
  CHECK((Value().empty() && !a.empty()));
  CHECK((a.is(g[a.id()]) && !a.is(b) && !a.is(elsewhere)));
  CHECK(std::map<Value, int, NodeOrder>{{a, 1}, {b, 2}, {a, 3}, {elsewhere, 4}}.size() == 3);
  CHECK(std::unordered_set<Value, NodeHash, SameNode>{a, b, a, elsewhere}.size() == 3);
}

TEST_CASE("elements outlive the list or the table that they were taken from") {
  const Program program = compile({}, {Graph().parameter("w", {64}, init::constant(1))});
  double total = 0;
  for (const float element : program()[0].elements<float>())
    total += element + Tensor::full({64}, 9).at(0) - 9;
  CHECK(total == 64);
  const auto numbers = Table{{Column::of_numbers("x", {1, 2})}}["x"].numbers();
  CHECK(Numbers(numbers.begin(), numbers.end()) == Numbers{1, 2});
}

TEST_CASE("a Program made from a Computation is checked and completed as compile's is") {
  Graph g;
  const Value x = g.input("x", {2});
  const Value w = vector_in(g, {1, 2});
  check_error([&] { Program(Computation{g, {}, {}, {{w, concatenate({w, w})}}}); },
              {"holds f32 [2]", "f32 [4]"});
  check_error([&] { Program(Computation{g, {}, {x + w}}); }, {"input x", "not fed"});
  check_error([&] { Program(Computation{Graph(), {}, {w}}); }, {"another graph"});
  const Program step(Computation{g, {}, {}, Adam{}.minimize(sum(w))});
  step();
  step();
  CHECK(g.read(g.variable("adam.step")).item() == 2);
}

TEST_CASE("indices that substitute puts in place of an argmax are checked") {
  Graph g;
  const Value scores = g.input("scores", {batch, 3});
  const Value best = argmax(scores, 1);
  const Value label = g.input("label", {batch}, DType::i32);
  const Value table = vector_in(g, {1, 2, 3});
  for (const Value& use :
       {one_hot(best, 3), gather(table, best), scatter_add(table, best, g.constant(1))}) {
    const Program forced = compile({label}, {substitute(use, {{best, label}})});
    check_error([&] { forced({Tensor::from({4, 0}, {2})}); }, {"index 4", "0 to 2"});
    CHECK(to_string(*compile({scores}, {use}).plan(2)).find("indices") == std::string::npos);
  }
}

}  // namespace
}  // namespace weft::test
