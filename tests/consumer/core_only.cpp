// A program on weft::core alone. It is also built with fast-math flags, as a user's may be.

#include <weft/core.hpp>

using namespace weft;

// These names are the user's to take, whatever helpers of Weft's are called.
struct Head {};
struct Grid {};
struct Node {};
struct Table {};

int main() {
  static_assert(std::is_empty_v<Head> && std::is_empty_v<Grid> && std::is_empty_v<Node> &&
                std::is_empty_v<Table>);
  const auto swish = elementwise_op(
      "swish", [](auto a) { return a * scalar::sigmoid(a); },
      [](const Value& a, const Value& y) { return y + sigmoid(a) * (1 - y); });
  const Tensor points = Tensor::from<float>({0, 0, 0, 1, 1, 0, 1, 1}, {4, 2});
  const Tensor labels = Tensor::from({0, 1, 1, 0}, {4});
  const Report report = check_op([&](const Inputs& in) { return swish(3 * in[0] - 1); }, {points});

  Graph g;
  const Value x = g.input("x", {batch, 2});
  const Value y = g.input("y", {batch}, DType::i32);
  const Value logits = dense(swish(dense(x, 8, "hidden")), 2, "output");
  const Value loss = mean(cross_entropy(logits, y));
  fit(compile({x, y}, {loss}, Adam{.rate = 0.05}.minimize(loss)), {points, labels},
      {.epochs = 200});

  save_variables(g, "xor.safetensors");
  g.write(g.variable("output.weight"), Tensor::zeros({8, 2}));
  load_variables(g, "xor.safetensors");
  const Tensor answers = compile({x}, {argmax(logits, 1)})({points})[0];
  fmt::print("{}\n{}\n", report, answers);
  return report.ok() && identical(answers, labels) ? 0 : 1;
}
