// Holds a network's gradients against finite differences.

#include <weft/weft.hpp>

int main() {
  using namespace weft;
  Graph g;
  const Value x = g.input("x", {batch, 19});
  const Value y = g.input("y", {batch}, DType::i32);
  const Value loss = mean(cross_entropy(dense(tanh(dense(x, 32, "hidden")), 7, "output"), y));

  Random random;
  const Feeds feeds{{x, init::normal(1)({4, 19}, random)}, {y, Tensor::from({0, 3, 6, 3}, {4})}};
  const Report report = check_gradient(loss, g.parameters(), feeds);
  fmt::print("{}\n", report);
  return report.ok() ? 0 : 1;
}
