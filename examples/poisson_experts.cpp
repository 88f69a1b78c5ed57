// EM for experts that Weft does not have. Counts grow with x on the left and fall on the right.

#include <weft/weft.hpp>

#include <algorithm>
#include <cmath>

using namespace weft;

namespace {

std::vector<Tensor> counts() {
  Random random;
  std::vector<double> xs(2000);
  std::vector<double> ys;
  for (double& x : xs) {
    x = random.uniform(-2, 2);
    double time = 0;
    ys.push_back(-1);
    for (; time < std::exp(x < 0 ? 3 + x : 2 - 0.5 * x); ++ys.back())
      time -= std::log1p(-random.uniform());
  }
  return {Tensor::from(xs, {2000, 1}), Tensor::from(ys, {2000, 1})};
}

}  // namespace

int main() {
  Graph g(DType::f64);
  const Value x = g.input("x", {batch, 1});
  const Value y = g.input("y", {batch, 1});
  const Value log_rates = dense(x, 2, "experts");
  const Mixture mixture{.log_densities = y * log_rates - exp(log_rates),
                        .gate_logits = dense(x, 2, "gate")};
  const Summary summary = Em({x, y}, mixture).fit(counts());

  std::vector<double> slopes = g.read(g.variable("experts.weight")).to_vector<double>();
  std::ranges::sort(slopes);
  fmt::print("EM {}. The slopes are {:.2f} and {:.2f}; the true ones are -0.5 and 1.\n", summary,
             slopes[0], slopes[1]);
  return std::abs(slopes[0] + 0.5) < 0.1 && std::abs(slopes[1] - 1) < 0.1 ? 0 : 1;
}
