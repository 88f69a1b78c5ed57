// An autoencoder whose decoder is its encoder transposed. It finds the 3 causes behind 20 columns.

#include <weft/weft.hpp>

int main() {
  using namespace weft;
  Graph world;
  const Value mixed = matmul(random_normal(world, {1000, 3}), random_normal(world, {3, 20}));
  const Tensor data = compile({}, {0.2 * mixed + 0.01 * random_normal(world, {1000, 20})})()[0];

  Graph g;
  const Value x = g.input("x", {batch, 20});
  const Value w = g.parameter("w", {20, 3}, init::glorot());
  const Value code = matmul(x, w);
  const Value loss = mean(squared_error(matmul(code, transpose(w)), x));

  const Summary summary =
      fit(compile({x}, {loss}, Adam{.rate = 0.01}.minimize(loss)), {data}, {.epochs = 30});
  fmt::print("The squared error fell from {:.2g} to {:.2g}; the noise alone has 1e-4.\n",
             summary.history.front(), summary.loss());
  return summary.loss() < 2e-4 ? 0 : 1;
}
