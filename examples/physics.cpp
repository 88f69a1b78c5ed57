// Solves u'' + 4u = 0 with u(0) = 0 and u'(0) = 2 from the equation alone. The loss holds a
// gradient of a gradient, and training differentiates that again.

#include <weft/weft.hpp>

int main() {
  using namespace weft;
  Graph g(DType::f64);
  const Value t = g.input("t", {batch, 1});
  const Value u =
      2 * t + square(t) * dense(tanh(dense(t, 16)), 1);  // Right at 0 whatever the weights.
  const Value velocity = grad(sum(u), t);  // Rows are independent, so this is du/dt in each.
  const Value residual = grad(sum(velocity), t) + 4 * u;

  Random random;
  const Tensor times = init::uniform(0, 3)({64, 1}, random);
  const Summary summary = Lbfgs({t}, mean(square(residual))).fit({times});
  const double error = compile({t}, {max(abs(u - sin(2 * t)))})({times})[0].item();
  fmt::print("L-BFGS {}; u is within {:.1g} of sin 2t.\n", summary, error);
  return error < 0.01 ? 0 : 1;
}
