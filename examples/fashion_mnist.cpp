// A 784-256-10 network on Fashion-MNIST.

#include "fashion.hpp"

int main(int count, char** words) {
  using namespace weft;
  const Fashion fashion(count, words);
  if (!fashion.is_installed()) return 77;
  const std::vector<Tensor> train = fashion.read("train");
  constexpr Index epochs = 20;

  Graph g;
  const Value x = g.input("image", {batch, 28, 28});
  const Value y = g.input("label", {batch}, DType::i32);
  const Value logits = dense(relu(dense(reshape(x, {batch, 784}), 256)), 10);
  const Value loss = mean(cross_entropy(logits, y));

  const Adam adam{.rate = 0.002,
                  .weight_decay = 0.05,
                  .schedule = cosine_decay(epochs * train[1].size() / 128)};
  const Summary summary = fit(compile({x, y}, {loss}, adam.minimize(loss)), train,
                              {.epochs = epochs, .batch_size = 128, .on_epoch = Fashion::show});

  const double accuracy =
      compile({x, y}, {mean(equal(argmax(logits, 1), y))})(fashion.read("t10k"))[0].item();
  fmt::print("{:.2f}% of the test images are right, after {:.1f} s of training.\n", 100 * accuracy,
             summary.seconds);
  return accuracy >= (fashion.is_short ? 0.83 : 0.885) ? 0 : 1;
}
