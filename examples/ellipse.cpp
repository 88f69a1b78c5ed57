// The map (a^2, sqrt(2) a b, b^2) turns an ellipse into a plane. The kernel (x.z)^2 gives the same
// machine without it.

#include <weft/weft.hpp>

#include <numbers>

int main() {
  using namespace weft;
  Graph g;
  const Value points = random_normal(g, {300, 2});
  const Value a = slice(points, 1, 0, 1);
  const Value b = slice(points, 1, 1, 2);
  const Value mapped = concatenate({square(a), std::numbers::sqrt2 * a * b, square(b)}, 1);
  const std::vector<Tensor> data =
      compile({}, {points, mapped, square(a) + a * b + 2 * square(b) < 2})();

  Svm implicit(
      {.custom = [](const Value& x, const Value& z) { return square(matmul(x, transpose(z))); },
       .cost = 100},
      {.scale = Scaling::none});
  Svm spelled_out({.kernel = KernelKind::linear, .cost = 100}, {.scale = Scaling::none});
  const double accuracy = implicit.fit(to_table(data[0], data[2])).train["accuracy"];
  spelled_out.fit(to_table(data[1], data[2]));

  const Column first = implicit.predict(to_table(data[0]), true)["decision"];
  const Column second = spelled_out.predict(to_table(data[1]), true)["decision"];
  double gap = 0;
  for (Index i = 0; i < first.size(); ++i)
    gap = std::max(gap, std::abs(first.numbers()[i] - second.numbers()[i]) /
                            (1 + std::abs(first.numbers()[i])));
  fmt::print(
      "Accuracy {}, with {} and {} support vectors. The decision values differ by at most "
      "{:.1g}.\n",
      accuracy, implicit.support_rows().size(), spelled_out.support_rows().size(), gap);
  return accuracy > 0.99 && gap < 0.01 ? 0 : 1;
}
