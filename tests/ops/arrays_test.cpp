// Ties, empty axes, symbolic sizes and errors of the ops on arrays.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support.hpp"

namespace weft::test {
namespace {

TEST_CASE("NaN sorts as the largest, and ties keep their order") {
  for (const DType dtype : {DType::f32, DType::f64}) {
    const Value x = vector_in(Graph(dtype), {1, -NAN, 3, 3, NAN, -INFINITY});
    CHECK(numbers_of(argsort(x)) == Numbers{5, 0, 2, 3, 1, 4});
    CHECK(numbers_of(top_k(x, 3).indices) == Numbers{1, 4, 2});
    CHECK(numbers_of(grad(sum(top_k(x, 3).values), x)) == Numbers{0, 1, 1, 0, 1, 0});
    CHECK(numbers_of(argsort(vector_in(Graph(dtype), {0, -0.0, 0, -1}))) == Numbers{3, 0, 1, 2});
  }
}

TEST_CASE("top_k is the start of a stable sort, at any length and with any number of ties") {
  Random random;
  for (int trial = 0; trial < 90; ++trial) {
    const Index count = 1 + random.below(trial % 2 == 0 ? 150 : 3000);
    const Index k = 1 + random.below(trial % 5 == 0 ? count : std::min<Index>(count, 90));
    const DType dtype = std::array{DType::f32, DType::f64, DType::i32}.at(trial % 3);
    const double range = trial % 4 == 0 ? 3 : 2e9;
    const Tensor line =
        random_tensor({count}, trial, DType::f64, -range, range).cast(DType::i32).cast(dtype);
    Numbers order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](double i) { return -line.at(Index(i)); });
    order.resize(k);
    CHECK(numbers_of(top_k(Graph().constant(line), k).indices) == order);
  }
}

TEST_CASE("ops on arrays take symbolic sizes, and empty ones") {
  Graph g;
  const auto steps = g.symbol("steps");
  const Value x = g.input("x", {batch, steps});
  const Value ramp = cast_like(arange(g, steps), x);
  const Value all = sort(x) + cumsum(flip(x, 1), 1) + tril(x) + take_along_axis(x, argsort(-x), 1) +
                    ramp + norm(x, 1, true);
  const Program program =
      compile({x}, {all, grad(sum(all), x), einsum("bi,bj->ij", x, x), tile(x, {2})});
  CHECK(program({Tensor::from<float>({4, 3}, {1, 2})})[0].to_vector<double>() == Numbers{19, 20});
  for (const Shape& shape : {Shape{0, 3}, Shape{2, 0}}) {
    const std::vector<Tensor> results = program({Tensor::zeros(shape)});
    CHECK((results[0].shape() == shape && results[1].shape() == shape));
    CHECK(identical(results[2], Tensor::zeros({shape[1], shape[1]})));
  }
  check_error([&] { compile({x}, {top_k(x, 3).values})({Tensor::zeros({1, 2})}); },
              {"cannot take 3 elements"});
  CHECK(numbers_of(arange(g, 5, 2)).empty());
  CHECK(numbers_of(arange(g, 5, -3, -3)) == Numbers{5, 2, -1});
}

TEST_CASE(
    "norms neither overflow nor have a slope at 0, and ties over several axes share equally") {
  for (const auto& [dtype, unit] : {std::pair{DType::f32, 1e30},
                                    {DType::f32, 1e-30},
                                    {DType::f64, 1e300},
                                    {DType::f64, 1e-300}}) {
    const Value x = vector_in(Graph(dtype), {3 * unit, -4 * unit});
    CHECK(std::abs(numbers_of(norm(x))[0] / unit - 5) < 1e-6);
    CHECK(gap(numbers_of(grad(norm(x), x)), {0.6, -0.8}) < 1e-6);
    CHECK(numbers_of(grad(norm(0 * x), x)) == Numbers{0, 0});
  }
  const Value x = vector_in(Graph(DType::f64), {2, 2, 2, 1});
  CHECK(numbers_of(grad(sum(max(reshape(x, {2, 1, 2}), {0, 2})), x)) ==
        Numbers{1.0 / 3, 1.0 / 3, 1.0 / 3, 0});
  CHECK(numbers_of(sum(x, {0})) == Numbers{7});
  CHECK(numbers_of(variance(reshape(vector_in(Graph(), {10000, 10001}), {2, 1}), {0, 1})) ==
        Numbers{0.25});
  const Value tenths = broadcast_to(Graph().constant(0.1), {300, 28, 28, 17});
  CHECK(gap(numbers_of(mean(tenths, {0, 1, 2})), Numbers(17, 0.1)) < 5e-8);
  CHECK(numbers_of(max(cumsum(Graph().constant(Tensor::full({4'000'000}, 0.1)), 0))) ==
        Numbers{400'000});
  check_error([] { numbers_of(cumsum(Graph().constant(Tensor::full({2}, 2e9, DType::i32)), 0)); },
              {"cumsum", "does not fit in i32"});
}

/// The sum over every value of every letter. Each letter's size is 1 more than its place in
/// "abcde".
Numbers einsum_by_definition(const std::vector<std::string>& terms,
                             const std::vector<Tensor>& operands, const std::string& result) {
  Numbers sums(std::accumulate(result.begin(), result.end(), 1,
                               [](int size, char letter) { return size * (letter - 'a' + 1); }));
  for (Index all = 0; all < 120; ++all) {
    const std::array<Index, 5> values{0, all % 2, all / 2 % 3, all / 6 % 4, all / 24};
    const auto place = [&](const std::string& letters) {
      return std::accumulate(letters.begin(), letters.end(), Index{0}, [&](Index at, char letter) {
        return at * (letter - 'a' + 1) + values.at(letter - 'a');
      });
    };
    double product = 1;
    std::string used;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      product *= operands[i].at(place(terms[i]));
      used += terms[i];
    }
    for (char letter = 'a'; letter <= 'e'; ++letter)
      product /= used.find(letter) == std::string::npos ? letter - 'a' + 1 : 1;
    sums[place(result)] += product;
  }
  return sums;
}

TEST_CASE("einsum follows its definition for random subscripts") {
  Random random;
  for (int trial = 0; trial < 200; ++trial) {
    Graph g(DType::f64);
    std::vector<std::string> terms(1 + random.below(4));
    std::vector<Tensor> tensors;
    Inputs operands;
    std::string subscripts;
    std::string result;
    for (std::string& term : terms) {
      Shape shape;
      for (Index rank = random.below(5); rank > 0; --rank) {
        shape.push_back(1 + random.below(5));
        term += static_cast<char>('a' + shape[-1] - 1);
        if (random.below(3) == 0 && result.find(term.back()) == std::string::npos)
          result.insert(random.below(std::ssize(result) + 1), 1, term.back());
      }
      operands.push_back(
          g.constant(tensors.emplace_back(random_tensor(shape, random.bits(), DType::f64))));
      subscripts += (operands.size() > 1 ? ", " : "") + term;
    }
    INFO(subscripts, " -> ", result);
    CHECK(gap(numbers_of(einsum(subscripts + " -> " + result, operands)),
              einsum_by_definition(terms, tensors, result)) < 1e-12);
  }
  Graph g;
  const Value a = g.input("a", {batch, 1, 2, 3});
  const Value b = g.input("b", {5, 3, 4});
  CHECK(einsum("...kj,...ji", a, b).shape() == Shape{batch, 5, 4, 2});
}

TEST_CASE("the errors of ops on arrays name the cause") {
  Graph g;
  const Value x = g.input("x", {batch, 3});
  const Value i = g.input("i", {batch}, DType::i32);
  check_error([&] { einsum("ij,jk->ik", x, x); }, {"j is 3 in x", "batch in x"});
  check_error([&] { einsum("ijk", x); }, {"a letter for each axis of x"});
  check_error([&] { einsum("ij,jk", x); }, {"for 2 operands"});
  check_error([&] { einsum("ij->ik", x); }, {"letter k"});
  check_error([&] { einsum("i1", x); }, {"only letters"});
  check_error([&] { sum(x, {1, -1}); }, {"axis 1", "twice"});
  check_error([&] { top_k(x, 4); }, {"top_k", "cannot take 4"});
  check_error([&] { tril(i); }, {"not a matrix"});
  check_error([&] { arange(g, 0, 5, 0); }, {"step cannot be 0"});
  check_error([&] { take_along_axis(x, i, 1); }, {"expand_dims"});
  const Program pick = compile({x, i}, {take_along_axis(x, expand_dims(i, 1), 1)});
  for (const int index : {-1, 3, std::numeric_limits<int>::min()})
    check_error([&] { pick({Tensor::zeros({1, 3}), Tensor::from({index}, {1})}); },
                {"outside the range 0 to 2"});
}

}  // namespace
}  // namespace weft::test
