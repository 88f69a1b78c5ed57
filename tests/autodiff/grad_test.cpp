#include <weft/graph/transform.hpp>

#include <cmath>

#include "support.hpp"

namespace weft::test {
namespace {

TEST_CASE("a step of autodiff is a step of the hand-derived backpropagation rules") {
  constexpr Index rows = 5;
  constexpr Index inputs = 3;
  constexpr Index hidden = 4;
  constexpr Index outputs = 2;
  constexpr double eta = 0.3;
  Graph g(DType::f64);
  const Tensor xs = random_tensor({rows, inputs}, 1, DType::f64);
  const Tensor ys = random_tensor({rows, outputs}, 2, DType::f64, 0, 1);
  const DenseOptions start{init::uniform(-1, 1), init::uniform(-1, 1)};
  const Value net = dense(sigmoid(dense(g.constant(xs), hidden, "s", start)), outputs, "v", start);
  const Value error = 0.5 * sum(square(g.constant(ys) - sigmoid(net)));

  const Tensors old = read_variables(g);
  std::map<std::string, Numbers> next;
  for (const auto& [name, tensor] : old) next[name] = tensor.to_vector<double>();
  const auto forward = [&](const std::string& layer, const Numbers& x) {
    Numbers o = old.at(layer + ".bias").to_vector<double>();
    for (Index k = 0; k < std::ssize(o); ++k) {
      for (Index j = 0; j < std::ssize(x); ++j)
        o[k] += old.at(layer + ".weight").at(j * std::ssize(o) + k) * x[j];
      o[k] = 1 / (1 + std::exp(-o[k]));
    }
    return o;
  };
  const auto learn = [&](const std::string& layer, const Numbers& x, const Numbers& d) {
    for (std::size_t k = 0; k < d.size(); ++k) {
      next[layer + ".bias"][k] += eta * d[k];
      for (std::size_t j = 0; j < x.size(); ++j)
        next[layer + ".weight"][j * d.size() + k] += eta * d[k] * x[j];
    }
  };
  for (Index row = 0; row < rows; ++row) {
    const Numbers x = xs.rows(row, row + 1).to_vector<double>();
    const Numbers o_s = forward("s", x);
    const Numbers o_v = forward("v", o_s);
    Numbers d_v(outputs);
    Numbers d_s(hidden);
    for (Index v = 0; v < outputs; ++v)
      d_v[v] = o_v[v] * (1 - o_v[v]) * (ys.at(row * outputs + v) - o_v[v]);
    for (Index s = 0; s < hidden; ++s) {
      for (Index v = 0; v < outputs; ++v)
        d_s[s] += o_s[s] * (1 - o_s[s]) * old.at("v.weight").at(s * outputs + v) * d_v[v];
    }
    learn("v", o_s, d_v);
    learn("s", x, d_s);
  }

  compile({}, {}, Sgd{.rate = eta}.minimize(error))();
  for (const auto& [name, expected] : next)
    CHECK(gap(g.read(g.variable(name)).to_vector<double>(), expected) < 1e-12);
}

TEST_CASE("gradients have gradients") {
  const Value x = vector_in(Graph(DType::f64), {0.7});
  Value derivative = sin(2 * x);
  for (int order = 0; order < 4; ++order) derivative = grad(sum(derivative), x);
  CHECK(gap(numbers_of(derivative), {16 * std::sin(1.4)}) < 1e-14);
}

TEST_CASE("a gradient by an inner node, and by one that does not matter") {
  Graph g;
  const Value x = vector_in(g, {1, 2});
  const Value other = vector_in(g, {5});
  const Value inner = 3 * x;
  const std::vector<Value> gradients = grad(sum(square(inner)), {inner, x, other});
  CHECK(numbers_of(concatenate(gradients)) == Numbers{6, 12, 18, 36, 0});
}

TEST_CASE("stop_gradient and custom_gradient replace the rule, not the value") {
  const Value x = vector_in(Graph(), {-2, 3});
  CHECK(numbers_of(grad(sum(x * stop_gradient(x)), x)) == Numbers{-2, 3});
  const Value straight =
      custom_gradient(sign(x), {x}, [](const Backward& at) { return at.adjoint; });
  CHECK(numbers_of(straight) == Numbers{-1, 1});
  CHECK(numbers_of(grad(sum(straight * 5), x)) == Numbers{5, 5});

  const Value power = custom_gradient(exp(stop_gradient(x)), {x},
                                      [](const Backward& at) { return at.adjoint * at.output; });
  CHECK(numbers_of(grad(sum(grad(sum(power), x)), x)) == numbers_of(exp(x)));
}

TEST_CASE("slices that overlap, leave gaps or cross, and repeated lookups, add their gradients") {
  Graph g(DType::f64);
  const Value w = g.parameter("w", {9, 5}, init::normal(1));
  Random random(1);
  Value loss = sum(sin(w));
  for (int i = 0; i < 24; ++i) {
    const int axis = i % 2;
    const Index first = random.below(w.shape()[axis] - 1);
    loss = loss + i * sum(sin(slice(w, axis, first, first + random.below(3))));
    loss = loss + sum(cos(i * gather(w, g.constant(random_labels(1 + i % 3, 9, i)))));
  }
  check_ok(check_gradient(loss, {w}, {}));
  check_ok(check_gradient(sum(square(grad(loss, w))), {w}, {}));
}

TEST_CASE("the gradient of many slices or lookups is no larger than they are") {
  Graph g;
  const Value w = g.parameter("w", {200, 4}, init::normal(1));
  Value loss = g.constant(0);
  for (const Value& row : unstack(w)) loss = loss + sum(sin(row));
  for (int i = 0; i < 200; ++i) loss = loss + sum(sin(gather(w, g.constant(i, DType::i32))));
  const NodeId first = g.size();
  Index elements = 0;
  for (const Value& node : ancestors(g, {grad(loss, w)}, first)) elements += node.shape().size();
  CHECK(elements < 30 * w.shape().size());
}

TEST_CASE("Jacobians, Hessians and their products") {
  Graph g(DType::f64);
  const Value x = vector_in(g, {1, 2});
  const Value a = g.constant(Tensor::from({1., 2., 3., 4., 5., 6.}, {3, 2}));
  const Value y = matmul(a, square(x));
  CHECK(jacobian(y, x).shape() == Shape{3, 2});
  CHECK(numbers_of(jacobian(y, x)) == Numbers{2, 8, 6, 16, 10, 24});
  CHECK(numbers_of(jacobian(slice(y, 0, 0, 1), x)) == Numbers{2, 8});
  CHECK(numbers_of(jvp(y, x, x)) == Numbers{18, 38, 58});
  const Value cubic = prod(x) * sum(x);
  CHECK(numbers_of(hessian(cubic, x)) == Numbers{4, 6, 6, 2});
  CHECK(numbers_of(hvp(cubic, x, x)) == Numbers{16, 10});

  const Value rows = g.input("rows", {batch, 2});
  CHECK(jacobian(matmul(rows, x), x).shape() == Shape{batch, 2});
  const Value large = g.input("large", {20'000});
  check_error([&] { jacobian(large, large); }, {"at most 16384"});
}

TEST_CASE("a gradient's bits do not depend on the order in which its nodes were made") {
  const auto gradient = [](const std::array<std::size_t, 3>& order) {
    Graph g;
    const Value x = g.parameter("x", {100}, init::normal(1));
    const std::array<Value (*)(const Value&), 3> functions{tanh, sigmoid, softplus};
    std::array<Value, 3> terms;
    for (const std::size_t i : order) terms.at(i) = functions.at(i)(x);
    return numbers_of(grad(sum(terms[0] + terms[1] + terms[2]), x));
  };
  CHECK(gradient({0, 1, 2}) == gradient({2, 1, 0}));
}

}  // namespace
}  // namespace weft::test
