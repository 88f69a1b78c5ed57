// What a gradient must leave out: ignored rows, and paths that do not go through the node asked
// about.

#include <weft/graph/substitute.hpp>
#include <weft/models/training/flat.hpp>
#include <weft/ops/variants.hpp>

#include <cmath>

#include "support.hpp"

namespace weft::test {
namespace {

TEST_CASE("an op that has nothing to do still gives a node of its own") {
  using Function = Value (*)(const Value&);
  const std::vector<Function> idle{[](const Value& x) { return pow(x, 1); },
                                   [](const Value& x) { return dropout(x, 0); },
                                   [](const Value& x) { return cast(x, DType::f32); },
                                   [](const Value& x) { return reshape(x, {2}); },
                                   [](const Value& x) { return broadcast_to(x, {2}); },
                                   [](const Value& x) { return sum_to(x, {2}); },
                                   [](const Value& x) { return sum_axes(x, 0, 0); },
                                   [](const Value& x) { return transpose(x); },
                                   [](const Value& x) { return slice(x, 0, 0, 2); },
                                   [](const Value& x) { return pad(x, 0, 0, 0); },
                                   [](const Value& x) { return concatenate({x}); },
                                   [](const Value& x) { return flatten({x}); },
                                   [](const Value& x) { return vjp(x, {x}, x)[0]; }};
  for (const Function f : idle) {
    const Value x = vector_in(Graph(), {2, 3});
    const Value y = f(x).named("y");
    const Value total = sum(y + 5 * x);
    CHECK(numbers_of(concatenate(grad(total, {y, x}))) == Numbers{1, 1, 6, 6});
    CHECK(numbers_of(substitute(total, {{y, zeros_like(y)}})) == Numbers{25});
    CHECK(plan_of(compile({}, {exp(y)}), 0).kernels.size() == 1);
  }
}

TEST_CASE("equal gradients are nodes of their own") {
  Graph g;
  const Value a = vector_in(g, {1});
  const Value b = vector_in(g, {2});
  const std::vector<Value> slopes = grad(sum(square(a + b)), {a, b});
  CHECK(numbers_of(grad(sum(slopes[0] + 5 * slopes[1]), slopes[0])) == Numbers{1});
}

TEST_CASE("the gradient of pow follows an exponent that is replaced") {
  Graph g;
  const Value x = g.constant(2);
  const Value p = g.constant(2);
  CHECK(numbers_of(substitute(grad(pow(x, p), x), {{p, g.constant(3)}})) == Numbers{12});
}

/// The gradient by all parameters of a loss on three rows, of which the last has weight 0.
Numbers gradient_with_last_row(
    double feature, double target,
    const std::function<Value(const Value& x, const Value& y, const Value& weights)>& loss) {
  Graph g;
  const Value x = g.input("x", {batch, 2});
  const Value y = g.input("y", {batch, 2});
  const Value weights = g.input("weights", {batch});
  const Value total = loss(x, y, weights);
  const auto rows = [](double last) {
    return Tensor::from({0.2, 0.8, 0.6, 0.4, last, 0.5}, {3, 2}).cast(DType::f32);
  };
  return compile({x, y, weights}, {flatten(grad(total, g.parameters()))})(
             {rows(feature), rows(target), Tensor::from({1.F, 2.F, 0.F}, {3})})[0]
      .to_vector<double>();
}

TEST_CASE("a row of weight 0 adds nothing to the gradient, whatever it holds") {
  using Loss = Value (*)(const Value&, const Value&, const Value&);
  static const auto net = [](const Value& x) {
    return dense(layer_norm(tanh(dense(relu(dense(x, 5)), 3))), 2);
  };
  const std::vector<Loss> losses{
      [](const Value& x, const Value& y, const Value& w) {
        return weighted_mean(sum(squared_error(net(x), y), 1), w);
      },
      [](const Value& x, const Value& y, const Value& w) {
        return weighted_mean(cross_entropy(net(x), y), w);
      },
      [](const Value& x, const Value& y, const Value& w) {
        return weighted_mean(squeeze(slice(binary_cross_entropy(net(x), y), 1, 0, 1), 1), w);
      },
      [](const Value& x, const Value& y, const Value& w) {
        return sum(where(w, mean(abs(net(x) - y), 1), 0));
      },
      [](const Value& x, const Value& y, const Value& w) {
        return weighted_mean(
            logsumexp(
                squared_distance(net(x) + y, x.graph().parameter("p", {3, 2}, init::normal(1))), 1),
            w);
      },
      [](const Value& x, const Value& y, const Value& w) {
        return weighted_mean(sum(square(gru(expand_dims(net(x), 2), 2).back() - y), 1), w);
      }};
  for (const Loss loss : losses) {
    const Numbers clean = gradient_with_last_row(0.3, 0.3, loss);
    CHECK(gap(clean, Numbers(clean.size())) > 1e-3);
    CHECK(gradient_with_last_row(0.3, NAN, loss) == clean);
    CHECK(gradient_with_last_row(NAN, INFINITY, loss) == clean);
  }
}

TEST_CASE("a row is ignored if any mask on its way leaves it out") {
  const auto nested = [](const Value& x, const Value& y, const Value& w) {
    return weighted_mean(where(w, sum(squared_error(dense(tanh(dense(x, 3)), 2), y), 1), 0), w + 1);
  };
  CHECK(gradient_with_last_row(NAN, NAN, nested) == gradient_with_last_row(0.3, 0.3, nested));
}

TEST_CASE("a gradient has a derivative by a weight or a target of 0") {
  Graph g(DType::f64);
  const Value x = g.constant(random_tensor({3, 2}, 1, DType::f64));
  const Value weights = vector_in(g, {0, 0.5, 1});
  const Dense layer(g, 2, 3);
  const Value logits = tanh(layer(x));
  for (const Value& loss :
       {weighted_mean(sum(square(logits), 1), weights),
        sum(binary_cross_entropy(sum(logits, 1), weights)), cross_entropy(sum(logits, 0), weights)})
    check_ok(check_gradient(sum(sin(grad(loss, layer.weight))), {weights}));
}

TEST_CASE("an entropy has a gradient beside a class that is ruled out") {
  const Value x = vector_in(Graph(), {1, 0, -std::numeric_limits<double>::infinity()});
  CHECK(gap(numbers_of(grad(cross_entropy(x, softmax(x)), x)), {-0.196612, 0.196612, 0}) < 1e-6);
}

TEST_CASE("steps of weight 0 add nothing either") {
  Graph g;
  const Value outputs = reshape(vector_in(g, {1, 2, 3, 4}), {1, 2, 2});
  const Value targets = reshape(vector_in(g, {0, 0, NAN, NAN}), {1, 2, 2});
  const Value loss =
      weighted_mean(sum(square(outputs - targets), 2), reshape(vector_in(g, {1, 0}), {1, 2}));
  CHECK(numbers_of(grad(loss, outputs)) == Numbers{2, 4, 0, 0});
}

TEST_CASE("a weight of 0 has a gradient, and integer losses do not round the weights") {
  Graph g;
  const Value weights = vector_in(g, {1, 0});
  CHECK(numbers_of(grad(weighted_mean(vector_in(g, {1, 5}), weights), weights)) == Numbers{0, 4});
  CHECK(numbers_of(weighted_mean(g.constant(Tensor::from({1, 5}, {2})),
                                 vector_in(g, {0.75, 0.25}))) == Numbers{2});
}

}  // namespace
}  // namespace weft::test
