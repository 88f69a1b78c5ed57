// The smallest problem that needs a hidden layer.

#include <weft/weft.hpp>

int main() {
  using namespace weft;
  const Tensor inputs = Tensor::from({0.F, 0.F, 0.F, 1.F, 1.F, 0.F, 1.F, 1.F}, {4, 2});
  const Tensor labels = Tensor::from({0, 1, 1, 0}, {4});

  Graph g;
  const Value x = g.input("x", {batch, 2});
  const Value y = g.input("y", {batch}, DType::i32);
  const Value logits = dense(tanh(dense(x, 4, "hidden")), 2, "output");
  const Value loss = mean(cross_entropy(logits, y));

  const Program step = compile({x, y}, {loss}, Adam{.rate = 0.05}.minimize(loss));
  const Summary summary = fit(step, {inputs, labels}, {.epochs = 1000, .goal = 0.01});
  const Tensor answers = compile({x}, {argmax(logits, 1)})({inputs})[0];

  fmt::print("Training {}, and XOR is {}.\n", summary, answers);
  return identical(answers, labels) ? 0 : 1;
}
