// Two interlocked spirals, told apart by a network in which every layer sees all earlier ones.

#include <weft/weft.hpp>

#include <cmath>

using namespace weft;

namespace {

/// Points and labels. `offset` moves them along the spirals, to between the points of offset 0.
std::vector<Tensor> spirals(double offset) {
  std::vector<double> points;
  std::vector<int> labels;
  for (int i = 0; i < 400; ++i) {
    const double turns = 0.2 + (i + offset) / 150;
    const double radius = i % 2 == 0 ? turns : -turns;
    points.insert(points.end(),
                  {radius * std::cos(6.283 * turns), radius * std::sin(6.283 * turns)});
    labels.push_back(i % 2);
  }
  return {Tensor::from(points, {400, 2}).cast(DType::f32), Tensor::from(labels, {400})};
}

}  // namespace

int main() {
  Graph g;
  const Value x = g.input("x", {batch, 2});
  const Value y = g.input("y", {batch}, DType::i32);
  Value seen = x;
  for (int layer = 0; layer < 3; ++layer) seen = concatenate({seen, tanh(dense(seen, 16))}, 1);
  const Value logits = dense(seen, 2);
  const Value loss = mean(cross_entropy(logits, y));

  fit(compile({x, y}, {loss}, Adam{.rate = 0.01}.minimize(loss)), spirals(0), {.epochs = 400});
  const double accuracy =
      compile({x, y}, {mean(equal(argmax(logits, 1), y))})(spirals(0.9))[0].item();
  fmt::print("{:.1f}% of new points are put on the right spiral.\n", 100 * accuracy);
  return accuracy > 0.98 ? 0 : 1;
}
