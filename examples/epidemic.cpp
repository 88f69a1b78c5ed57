// Finds the rates of infection and recovery of an epidemic from noisy counts of the sick, by
// differentiating through the solver of its differential equation (Kermack and McKendrick 1927).

#include <weft/weft.hpp>

#include <cmath>

using namespace weft;

namespace {

constexpr Index steps = 600;
constexpr double days_a_step = 0.1;

/// The share of the people who are sick after each step.
Value sick_over_time(const Value& infection, const Value& recovery) {
  const auto slope = [&](const Value& shares) {
    const std::vector<Value> healthy_and_sick = unstack(shares);
    const Value infected = infection * healthy_and_sick[0] * healthy_and_sick[1];
    return stack({-infected, infected - recovery * healthy_and_sick[1]});
  };
  const auto runge_kutta = [&](const Inputs& state, const Inputs& /*items*/) -> Inputs {
    const Value& y = state[0];
    const Value a = slope(y);
    const Value b = slope(y + days_a_step / 2 * a);
    const Value c = slope(y + days_a_step / 2 * b);
    const Value d = slope(y + days_a_step * c);
    return {y + days_a_step / 6 * (a + 2 * b + 2 * c + d)};
  };
  const Value start = infection.graph().constant(Tensor::from({0.99, 0.01}, {2}));
  return unstack(scan({start}, {}, runge_kutta, {.steps = steps}).each[0], 1)[1];
}

}  // namespace

int main() {
  Graph g(DType::f64);
  const Value truth = sick_over_time(g.constant(0.5), g.constant(0.15));
  const Tensor counts = compile({}, {truth + 0.01 * random_normal(g, {steps})})()[0];

  const Value seen = g.input("seen", {steps});
  const Value rates = exp(g.parameter("log_rates", Tensor::from({-1.0, -1.5}, {2})));
  const std::vector<Value> each = unstack(rates);
  const Summary summary =
      Lbfgs({seen}, mean(square(sick_over_time(each[0], each[1]) - seen))).fit({counts});

  const Tensor found = compile({}, {rates})()[0];
  fmt::print("L-BFGS {}. The rates are {:.3f} and {:.3f}; the true ones are 0.5 and 0.15.\n",
             summary, found.at(0), found.at(1));
  return std::abs(found.at(0) - 0.5) < 0.005 && std::abs(found.at(1) - 0.15) < 0.002 ? 0 : 1;
}
