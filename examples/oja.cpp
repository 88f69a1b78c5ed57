// A learning rule that Weft does not have. Oja's neuron finds the first principal component:
// w <- w + rate y (x - y w), with y = w.x.

#include <weft/weft.hpp>

#include <cmath>

int main() {
  using namespace weft;
  Graph world;
  const Value axis = world.constant(Tensor::from({0.6F, 0.8F}, {2}));
  const Tensor data = compile({}, {2 * random_normal(world, {2000, 1}) * axis +
                                   0.3 * random_normal(world, {2000, 2})})()[0];

  Graph g;
  const Value x = g.input("x", {batch, 2});
  const Value w = g.parameter("w", {2}, init::normal(0.1));
  const Value y = expand_dims(matmul(x, w), 1);
  const Program oja = compile({x}, {}, {{w, w + 0.001 * sum(y * (x - y * w), 0)}});
  fit(oja, {data}, {.epochs = 5, .batch_size = 1});

  const Tensor found = g.read(w);
  fmt::print("The data spreads along [0.6, 0.8], and the weights are {}.\n", found);
  return std::abs(std::abs(0.6 * found.at(0) + 0.8 * found.at(1)) - 1) < 0.01 ? 0 : 1;
}
