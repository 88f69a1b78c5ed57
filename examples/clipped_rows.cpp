// Clips each row's gradient before they are averaged, as private training does (Abadi and others
// 2016). That bounds what any one row can do, so a few wild targets no longer spoil a fit.

#include <weft/weft.hpp>

#include <cmath>

using namespace weft;

namespace {

/// y = 2 a - b, but every fiftieth y is 1000 too large.
std::vector<Tensor> spoiled_rows(Index rows) {
  Random random;
  const Tensor xs = init::normal(1)({rows, 2}, random).cast(DType::f64);
  std::vector<double> ys;
  for (Index i = 0; i < rows; ++i)
    ys.push_back(2 * xs.at(2 * i) - xs.at(2 * i + 1) + 0.1 * random.normal() +
                 (i % 50 == 0 ? 1000 : 0));
  return {xs, Tensor::from(ys, {rows})};
}

/// How far from the true weights training ends.
double error_with(double largest_norm) {
  Graph g(DType::f64);
  const Value x = g.input("x", {batch, 2});
  const Value y = g.input("y", {batch});
  const Inputs weights{g.parameter("w", {2}, init::zeros()), g.parameter("b", {}, init::zeros())};
  const auto loss_of = [&](const Value& inputs, const Value& targets) {
    return mean(square(matmul(inputs, weights[0]) + weights[1] - targets));
  };

  Inputs gradients = vmap(
      [&](const Inputs& row) {
        return clip_by_norm(grad(loss_of(row[0], row[1]), weights), largest_norm);
      },
      {x, y});
  for (Value& gradient : gradients) gradient = mean(gradient, 0);
  fit(compile({x, y}, {loss_of(x, y)}, Sgd{.rate = 0.02}.update(weights, gradients)),
      spoiled_rows(2000), {.epochs = 20, .batch_size = 100});

  const Tensor w = g.read(weights[0]);
  return std::hypot(w.at(0) - 2, w.at(1) + 1, g.read(weights[1]).item());
}

}  // namespace

int main() {
  const double clipped = error_with(1);
  const double plain = error_with(1e9);
  fmt::print("The weights end {:.3f} from the truth with clipping, and {:.1f} without.\n", clipped,
             plain);
  return clipped < 0.05 && plain > 10 ? 0 : 1;
}
