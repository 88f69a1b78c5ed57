// Two small networks as experts, on a curve with a jump that one smooth network would blur.

#include <weft/weft.hpp>

int main() {
  using namespace weft;
  Graph g(DType::f64);
  const Value x = g.input("x", {batch, 1});
  const Value y = g.input("y", {batch, 1});
  const Value means = concatenate({dense(tanh(dense(x, 6)), 1), dense(tanh(dense(x, 6)), 1)}, 1);
  const Value variances = exp(g.parameter("log_variances", {2}, init::zeros()));
  const Mixture mixture{normal_log_density(y, means, variances), dense(x, 2, "gate")};

  Random random;
  const Tensor xs = init::uniform(-2, 2)({400, 1}, random);
  const Value truth = sin(2 * x) + 2 * sign(x);
  const Tensor ys = compile({x}, {truth + 0.1 * random_normal(g, {batch, 1})})({xs})[0];
  const Summary summary = Em({x, y}, mixture).fit({xs, ys});

  const Value prediction = sum(one_hot(argmax(mixture.gate_logits, 1), 2) * means, 1, true);
  const double error = compile({x}, {mean(abs(prediction - truth))})({xs})[0].item();
  fmt::print("EM {}. The curve is off by {:.3f} on average, under noise of 0.1.\n", summary, error);
  return error < 0.05 ? 0 : 1;
}
