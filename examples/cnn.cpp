// A convolutional network with batch normalisation, on Fashion-MNIST.

#include "fashion.hpp"

int main(int count, char** words) {
  using namespace weft;
  const Fashion fashion(count, words);
  if (!fashion.is_installed()) return 77;
  const std::vector<Tensor> train = fashion.read("train");
  const Index epochs = fashion.is_short ? 1 : 4;

  Graph g;
  const Value x = g.input("image", {batch, 28, 28});
  const Value y = g.input("label", {batch}, DType::i32);
  Value h = expand_dims(x, -1);
  // Batch normalisation brings a bias of its own.
  for (const Index channels : {32, 64})
    h = relu(max_pool(
        batch_norm(conv2d(h, channels, 3, "", {.padding = 1, .filters = {.bias = {}}})), 2));
  const Value logits =
      dense(relu(batch_norm(dense(dropout(reshape(h, {batch, -1}), 0.3), 128))), 10);
  const Value loss = mean(cross_entropy(logits, y));

  const Adam adam{.rate = 0.003, .schedule = cosine_decay(epochs * train[1].size() / 64)};
  const Summary summary = fit(compile({x, y}, {loss}, adam.minimize(loss)), train,
                              {.epochs = epochs, .batch_size = 64, .on_epoch = Fashion::show});

  const double accuracy =
      compile({x, y}, {mean(equal(argmax(logits, 1), y))})(fashion.read("t10k"))[0].item();
  fmt::print("{:.2f}% of the test images are right, after {:.1f} s of training.\n", 100 * accuracy,
             summary.seconds);
  return accuracy >= (fashion.is_short ? 0.8 : 0.915) ? 0 : 1;
}
