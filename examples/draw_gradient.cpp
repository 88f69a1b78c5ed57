// Prints the README's picture: draw_gradient | dot -Tsvg -Grankdir=LR -o docs/pictures/gradient.svg

#include <weft/weft.hpp>

int main() {
  using namespace weft;
  Graph g;
  const Value x = g.input("x", {batch, 3});
  const Value w = g.parameter("w", {3, 1}, init::glorot());
  const Value loss = sum(sigmoid(matmul(x, w)) * g.input("cost", {batch, 1})).named("loss");
  const std::string picture = to_dot({loss}, {grad(loss, w).named("gradient")});
  fmt::print("{}", picture);
  return picture.find("gradient = matmul") == std::string::npos ? 1 : 0;
}
