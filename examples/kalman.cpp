// A Kalman filter (1960) tracks a point's position and velocity from noisy positions. The sizes of
// the two noises are found by maximising the likelihood that the filter itself computes.

#include <weft/weft.hpp>

#include <cmath>

using namespace weft;

namespace {

/// The velocity changes by noise of 0.1 a step, and the position is seen through noise of 2.
Tensor track(Index steps) {
  Random random;
  std::vector<double> seen;
  double position = 0;
  double velocity = 0;
  while (std::ssize(seen) < steps) {
    position += velocity;
    velocity += 0.1 * random.normal();
    seen.push_back(position + 2 * random.normal());
  }
  return Tensor::from(seen, {steps});
}

}  // namespace

int main() {
  Graph g(DType::f64);
  const Value seen = g.input("seen", {g.symbol("steps")});
  const Value noises = exp(g.parameter("log_noises", {2}, init::zeros()));
  const std::vector<Value> variances = unstack(square(noises));
  const Value motion = g.constant(Tensor::from({1.0, 1.0, 0.0, 1.0}, {2, 2}));
  const Value jolts = variances[0] * g.constant(Tensor::from({0.0, 0.0, 0.0, 1.0}, {2, 2}));

  // The state is the estimate, its covariance, and how surprising the latest position was.
  const auto filter = [&](const Inputs& state, const Inputs& item) -> Inputs {
    const Value estimate = matmul(motion, state[0]);
    const Value covariance = matmul(matmul(motion, state[1]), transpose(motion)) + jolts;
    const Value with_position = unstack(covariance)[0];
    const Value error = item[0] - unstack(estimate)[0];
    const Value spread = unstack(with_position)[0] + variances[1];
    const Value gain = with_position / spread;
    return {estimate + gain * error, covariance - expand_dims(gain, 1) * with_position,
            (log(spread) + square(error) / spread) / 2};
  };
  const Inputs start{g.constant(Tensor::zeros({2}, DType::f64)), identity_matrix(g, 2, DType::f64),
                     g.constant(0)};
  const Summary summary =
      Lbfgs({seen}, mean(scan(start, {seen}, filter).each[2])).fit({track(20'000)});

  const Tensor found = compile({}, {noises})()[0];
  fmt::print("L-BFGS {}. The noises are {:.3f} and {:.2f}; the true ones are 0.1 and 2.\n", summary,
             found.at(0), found.at(1));
  return std::abs(found.at(0) - 0.1) < 0.005 && std::abs(found.at(1) - 2) < 0.05 ? 0 : 1;
}
