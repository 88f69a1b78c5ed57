#include <algorithm>
#include <cmath>

#include "support.hpp"

namespace weft::test {
namespace {

double largest_in(const Value& x) { return numbers_of(max(abs(x)))[0]; }

double from_orthonormal(const Value& columns) {
  return largest_in(einsum("...ki,...kj->...ij", columns, columns) -
                    identity_matrix(columns.graph(), columns.shape()[-1], columns.dtype()));
}

TEST_CASE("svd and qr hold at any rank, scale and spread of singular values") {
  Graph g(DType::f64);
  const Value left = qr(g.constant(random_tensor({2, 9, 6}, 1, DType::f64))).q;
  const Value right = qr(g.constant(random_tensor({6, 6}, 2, DType::f64))).q;
  const std::vector<Numbers> spectra{{6, 5, 4, 3, 2, 1},
                                     {1, 1, 1, 1, 1, 1},
                                     {1, 1e-3, 1e-6, 1e-9, 1e-12, 1e-14},
                                     {2, 2, 1, 0, 0, 0},
                                     {0, 0, 0, 0, 0, 0}};
  for (const Numbers& spectrum : spectra) {
    const Value wanted = vector_in(g, spectrum);
    const Value a = matmul(left * wanted, right);
    for (const double scale : {1.0, 1e200, 1e-200}) {
      INFO(spectrum[3], " times ", scale);
      const auto [u, s, vh] = svd(scale * a);
      const auto [q, r] = qr(scale * a);
      for (const Value& miss : {s / scale - wanted, matmul(u * expand_dims(s / scale, 1), vh) - a,
                                matmul(q, r / scale) - a, tril(r, -1)})
        CHECK(largest_in(miss) < 2e-14);
      for (const Value& columns : {u, vh, q}) CHECK(from_orthonormal(columns) < 2e-14);
    }
  }
}

TEST_CASE("eigh holds on matrices that are graded, clustered, sparse or of low rank") {
  constexpr Index size = 21;
  Random random;
  const std::vector<std::function<double(double, double)>> kinds{
      [&](double, double) { return random.uniform(-1, 1); },
      [&](double i, double j) { return random.uniform(-1, 1) * std::pow(1e-9, i + j); },
      [&](double i, double j) { return random.uniform(-1, 1) * std::pow(1e7, i + j - 40); },
      [&](double, double) { return std::pow(10, random.uniform(-300, 0)); },
      [&](double, double) { return random.uniform(0, 1) < 0.05 ? 1 : 0; },
      [](double i, double j) { return i == j ? std::abs(i - 10) : (i == j + 1 ? 2 : 0); },
      [](double i, double j) { return i == j + 1 ? 1 : 0; },
      [](double i, double j) { return 1 / (1 + i + j); },
      [](double, double) { return 1; },
      [](double, double) { return 0; }};
  Numbers elements;
  for (std::size_t matrix = 0; matrix < 20 * kinds.size(); ++matrix) {
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) elements.push_back(kinds[matrix % kinds.size()](i, j));
    }
  }
  const Value given = reshape(vector_in(Graph(DType::f64), elements), {-1, size, size});
  const Value a = (given + swap_axes(given, 1, 2)) / 2;
  const auto [values, vectors] = eigh(a);
  const Value miss = matmul(a, vectors) - vectors * expand_dims(values, 1);
  CHECK(largest_in(max(abs(miss), {1, 2}) / maximum(max(abs(values), 1), 1e-300)) < 1e-14);
  CHECK(from_orthonormal(vectors) < 1e-14);
  CHECK(numbers_of(min(slice(values, 1, 1, size) - slice(values, 1, 0, size - 1)))[0] >= 0);

  const Value apart =
      reshape(vector_in(a.graph(), {1, 0, 0, 0, 2e-40, 1e-40, 0, 1e-40, 2e-40}), {3, 3});
  CHECK(gap(numbers_of(slice(eigh(apart).values, 0, 0, 2) * 1e40), {1, 3}) < 1e-15);
}

TEST_CASE("decompositions have fixed signs and orders") {
  Graph g(DType::f64);
  const Value a = reshape(vector_in(g, {3, 1, 4, 2}), {2, 2});
  CHECK(gap(numbers_of(qr(a).r), {-5, -2.2, 0, 0.4}) < 1e-15);
  const auto [values, vectors] = eigh(reshape(vector_in(g, {2, 0, 2, 2}), {2, 2}));
  CHECK(gap(numbers_of(values), {1, 3}) < 1e-15);
  CHECK(gap(numbers_of(vectors * std::sqrt(2)), {1, 1, -1, 1}) < 1e-15);
}

TEST_CASE(
    "where values repeat, their gradient is right, and one through the vectors is not finite") {
  for (const DType dtype : {DType::f32, DType::f64}) {
    Graph g(dtype);
    const Value turn = qr(g.constant(random_tensor({3, 3}, 1, dtype))).q;
    // The second is the identity but for rounding.
    for (const Value& a : {identity_matrix(g, 3, dtype), matmul(turn, transpose(turn))}) {
      const auto [values, vectors] = eigh(a);
      const auto [u, s, vh] = svd(a);
      for (const Value& spectrum : {values, s})
        CHECK(largest_in(grad(sum(square(spectrum)), a) - 2 * a) < 1e-5);
      for (const Value& through :
           {matmul(vectors * log(values), transpose(vectors)), matmul(u, vh)})
        CHECK(std::isnan(largest_in(grad(sum(through), a))));
    }
  }
}

TEST_CASE(
    "decompositions take symbolic rows, empty stacks and NaN, and refuse what they cannot do") {
  Graph g;
  const Value x = g.input("x", {batch, 2});
  const Program program = compile({x}, {svd(x).s});
  CHECK(program({Tensor::from<float>({0, 3, 4, 0, 0, 0}, {3, 2})})[0].to_vector<double>() ==
        Numbers{4, 3});
  CHECK(std::isnan(program({Tensor::full({3, 2}, INFINITY)})[0].at(1)));
  check_error([&] { program({Tensor::zeros({1, 2})}); }, {"must not be the smaller"});
  for (const Shape& shape : {Shape{0, 2, 2}, Shape{2, 0, 0}}) {
    const Value none = g.constant(Tensor::zeros(shape));
    for (const Value& result :
         {eigh(none).values, svd(none).u, qr(none).r, solve_triangular(none, none)})
      CHECK(numbers_of(result).empty());
  }
  check_error([&] { eigh(x); }, {"not square", "svd"});
  const Value lower = reshape(vector_in(g, {2, NAN, 1, 0}), {2, 2});
  check_error([&] { numbers_of(solve_triangular(lower, vector_in(g, {1, 1}))); },
              {"0 on its diagonal"});
  CHECK(numbers_of(solve_triangular(lower + identity_matrix(g, 2, DType::f32),
                                    vector_in(g, {3, 5}))) == Numbers{1, 4});
}

TEST_CASE("the stacks of a system broadcast") {
  Graph g(DType::f64);
  const auto random = [&](const Shape& shape) {
    return g.constant(random_tensor(shape, 1, DType::f64));
  };
  for (const auto& [left, right] : std::vector<std::pair<Shape, Shape>>{{{2, 3, 3}, {3, 4}},
                                                                        {{3, 3}, {2, 5, 3, 4}},
                                                                        {{2, 1, 3, 3}, {5, 3, 4}},
                                                                        {{2, 3, 3}, {3}}}) {
    const Value a = triu(random(left)) + 4 * identity_matrix(g, 3, DType::f64);
    const Value b = random(right);
    for (const Value& x : {solve(a, b), solve_triangular(a, b, {.upper = true})})
      CHECK(largest_in((b.rank() == 1 ? einsum("kij,kj->ki", a, x) : matmul(a, x)) - b) < 1e-14);
  }
  check_error([&] { solve(random({2, 3, 3}), random({4, 3, 1})); }, {"solve", "do not broadcast"});
}

}  // namespace
}  // namespace weft::test
