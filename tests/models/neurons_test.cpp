#include "support.hpp"

#include <weft/models/neurons/association_units.hpp>
#include <weft/models/training/flat.hpp>

namespace weft::test {
namespace {

const char* const xor_table = "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n";

/// `delta` gives what multiplies x, from the target and the summed input.
void check_against_loop(Updates (Neurons::*rule)(const Operand&) const, Index rows,
                        const std::function<double(double y, double net)>& delta) {
  Graph g(DType::f64);
  const Neurons neuron{Dense(g, 2, 1, "", {.weight = init::constant(0.1)}),
                       g.input("x", {batch, 2}), g.input("y", {batch, 1})};
  const Program step = compile({neuron.x, neuron.y}, {}, (neuron.*rule)(0.05));
  Numbers w{0.1, 0.1, 0};
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    const Tensor x = random_tensor({rows, 2}, seed, DType::f64);
    Numbers y;
    Numbers next = w;
    for (Index row = 0; row < rows; ++row) {
      const Numbers input{x.at(2 * row), x.at(2 * row + 1), 1};
      y.push_back(input[0] > 0.3 * input[1] + 0.2 ? 1 : -1);
      for (std::size_t j = 0; j < 3; ++j)
        next[j] += 0.05 * delta(y[row], w[0] * input[0] + w[1] * input[1] + w[2]) * input[j];
    }
    step({x, Tensor::from(y, {rows, 1})});
    w = next;
    REQUIRE(gap(numbers_of(flatten(g.parameters())), w) < 1e-13);
  }
}

TEST_CASE("each neuron matches its equation, row by row and in batches") {
  for (const Index rows : {1, 7}) {
    check_against_loop(&Neurons::hebb, rows, [](double y, double) { return y; });
    check_against_loop(&Neurons::adaline, rows, [](double y, double net) { return y - net; });
    check_against_loop(&Neurons::perceptron, rows,
                       [](double y, double net) { return y - (net >= 0 ? 1 : -1); });
  }
}

TEST_CASE("threshold units compute AND, OR and NOT") {
  Graph g;
  const Value a = vector_in(g, {0, 0, 1, 1});
  const Value b = vector_in(g, {0, 1, 0, 1});
  CHECK(numbers_of(threshold_unit({a, b}, {1, 1}, 2)) == Numbers{0, 0, 0, 1});
  CHECK(numbers_of(threshold_unit({a, b}, {1, 1}, 1)) == Numbers{0, 1, 1, 1});
  CHECK(numbers_of(threshold_unit({a}, {-1}, 0)) == Numbers{1, 1, 0, 0});
}

TEST_CASE("association units match their links") {
  const AssociationUnits layer = AssociationUnits::random(6, 50, Random(1));
  const Numbers retina{1, 0, 0, 1, 1, 0};
  Numbers expected(50);
  for (Index i = 0; i < layer.signs.size(); ++i)
    expected[i % 50] += layer.signs.at(i) * retina[static_cast<std::size_t>(layer.sources.at(i))];
  for (double& total : expected) total = total >= 1 ? 1 : 0;
  CHECK(numbers_of(layer(expand_dims(vector_in(Graph(), retina), 0))) == expected);
}

TEST_CASE("Adaline reaches least squares, which need not separate what a perceptron can") {
  const Table table = table_from("x,y\n0,-1\n1,-1\n2,1\n3,1\n100,1\n");
  const double slope = 82.8 / 7766.8;
  for (const Index batch_size : {0, 1}) {
    Adaline adaline({.batch = batch_size});
    CHECK(adaline.fit(table).train["accuracy"] < 1);
    const LinearFunction line = adaline.coefficients()[0];
    CHECK(gap({100 * line.slopes[0], line.intercept}, {100 * slope, 0.2 - 21.2 * slope}) < 0.01);
  }
  CHECK(Perceptron({.epochs = 20'000}).fit(table).train["accuracy"] == 1);
}

TEST_CASE(
    "the perceptron ends on separable data and fails on XOR, which Rosenblatt's machine learns") {
  const FitReport separable = Perceptron().fit(blobs(200, 4, 1));
  CHECK(separable.summary.stop == Stop::goal);
  CHECK(separable.train["accuracy"] == 1);
  const FitReport stuck = Perceptron().fit(table_from(xor_table));
  CHECK(stuck.summary.stop == Stop::limit);
  CHECK(stuck.train["accuracy"] <= 0.75);
  CHECK(Rosenblatt().fit(table_from(xor_table)).train["accuracy"] == 1);
}

}  // namespace
}  // namespace weft::test
