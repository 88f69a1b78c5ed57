// Optimisers and activations as users write them, each beside the built-in one.

#include <weft/models/training/stopwatch.hpp>

#include <cmath>
#include <numbers>

#include "bench.hpp"

namespace weft::bench {
namespace {

using Activation = std::function<Value(const Value&)>;
/// The updates of one weight, from its gradient and the number of the step.
using Rule = std::function<Updates(const Value& w, const Value& g, const Value& t)>;
using Optimizer = std::function<Updates(const Value& loss)>;

Value state_like(const Value& w, const std::string& role) {
  return w.graph().state(role + "." + w.label(), Tensor::zeros(w.shape(), w.dtype()),
                         VariableRole::optimizer);
}

Optimizer for_each_weight(const Rule& rule) {
  return [rule](const Value& loss) {
    const Value steps = loss.graph().state("steps", Tensor::zeros({}), VariableRole::optimizer);
    const std::vector<Value> weights = parameters_of(loss);
    const std::vector<Value> gradients = grad(loss, weights);
    Updates updates{{steps, steps + 1}};
    for (std::size_t i = 0; i < weights.size(); ++i)
      updates += rule(weights[i], gradients[i], steps + 1);
    return updates;
  };
}

/// Algorithm 1 of Kingma and Ba (2015), line by line.
Updates adam_as_in_its_paper(const Value& w, const Value& g, const Value& t) {
  const Value m = state_like(w, "m");
  const Value v = state_like(w, "v");
  const Value next_m = 0.9 * m + (1 - 0.9) * g;
  const Value next_v = 0.999 * v + (1 - 0.999) * pow(g, 2);
  const Value m_hat = next_m / (1 - pow(0.9, t));
  const Value v_hat = next_v / (1 - pow(0.999, t));
  return {{m, next_m}, {v, next_v}, {w, w - 1e-3 * m_hat / (sqrt(v_hat) + 1e-8)}};
}

Updates adam_by_interpolation(const Value& w, const Value& g, const Value& t) {
  const Value m = state_like(w, "m");
  const Value v = state_like(w, "v");
  const Value next_m = m + (g - m) * 0.1;
  const Value next_v = v + (g * g - v) * 0.001;
  const Value divisor = sqrt(next_v) / sqrt(1 - pow(0.999, t)) + 1e-8;
  return {{w, w + -(1e-3 / (1 - pow(0.9, t))) * (next_m / divisor)}, {v, next_v}, {m, next_m}};
}

Updates adam_with_a_corrected_rate(const Value& w, const Value& g, const Value& t) {
  const Value m = state_like(w, "m");
  const Value v = state_like(w, "v");
  const Value next_m = m * 0.9 + g * 0.1;
  const Value next_v = 0.001 * g * g + v * 0.999;
  const Value rate = 1e-3 * sqrt(1 - exp(t * std::log(0.999))) / (1 - exp(t * std::log(0.9)));
  return {{m, next_m}, {v, next_v}, {w, w - next_m * rate / (1e-8 + sqrt(next_v))}};
}

Updates sgd_as_an_op(const Value& w, const Value& g, const Value& /*t*/) {
  const auto step = elementwise_op(
      "step", [](auto weight, auto slope, auto rate) { return weight - rate * slope; },
      [](const Value&, const Value&, const Value&, const Value&) {
        return std::array<Value, 3>();
      });
  return {{w, step(w, g, w.graph().constant(0.01))}};
}

Value swish_with_its_gradient(const Value& x) {
  const Value gate = sigmoid(x);
  return custom_gradient(gate * x, {x}, [&](const Backward& at) {
    return at.adjoint * (at.output + gate * (1 - at.output));
  });
}

Value swish_as_an_op(const Value& x) {
  return elementwise_op(
      "swish", [](auto a) { return a * scalar::sigmoid(a); },
      [](const Value& a, const Value& y) { return y + sigmoid(a) * (1 - y); })(x);
}

Value gelu_by_tanh(const Value& x) {
  return 0.5 * x * (1 + tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * pow(x, 3))));
}

Value gelu_with_its_gradient(const Value& x) {
  const Value share = 0.5 + 0.5 * erf(x / std::numbers::sqrt2);
  return custom_gradient(x * share, {x}, [&](const Backward& at) {
    return at.adjoint * (share + x * exp(-0.5 * x * x) / std::sqrt(2 * std::numbers::pi));
  });
}

struct Spelling {
  std::string name;
  Activation activate;
  Optimizer minimize;
};

/// The built-in one first.
std::vector<Spelling> spellings_of(const std::string& family) {
  const Optimizer adam = [](const Value& loss) { return Adam{}.minimize(loss); };
  const std::map<std::string, std::vector<Spelling>> all{
      {"Adam",
       {{"built-in", relu, adam},
        {"as in its paper", relu, for_each_weight(adam_as_in_its_paper)},
        {"by interpolation", relu, for_each_weight(adam_by_interpolation)},
        {"with a corrected rate", relu, for_each_weight(adam_with_a_corrected_rate)}}},
      {"SGD",
       {{"built-in", relu, [](const Value& loss) { return Sgd{}.minimize(loss); }},
        {"as an `elementwise_op`", relu, for_each_weight(sgd_as_an_op)}}},
      {"Swish",
       {{"built-in", silu, adam},
        {"as `x / (1 + exp(-x))`", [](const Value& x) { return x / (1 + exp(-x)); }, adam},
        {"by `tanh`", [](const Value& x) { return 0.5 * x * (1 + tanh(x / 2)); }, adam},
        {"with `custom_gradient`", swish_with_its_gradient, adam},
        {"as an `elementwise_op`", swish_as_an_op, adam}}},
      {"GELU",
       {{"built-in", gelu, adam},
        {"as `x * (1 + erf(x / sqrt2)) / 2`",
         [](const Value& x) { return x * (1 + erf(x / std::numbers::sqrt2)) / 2; }, adam},
        {"by `tanh`", gelu_by_tanh, adam},
        {"with `custom_gradient`", gelu_with_its_gradient, adam}}}};
  return all.at(family);
}

}  // namespace

Figures time_spellings(const Words& words) {
  const Index rows = std::stol(words.at(1));
  std::vector<Index> sizes;
  for (auto word = words.begin() + 2; word != words.end(); ++word)
    sizes.push_back(std::stol(*word));
  Random random;
  const Tensor features = init::normal(1)({rows, sizes.at(0)}, random).cast(DType::f32);
  const Tensor labels =
      init::uniform(0, static_cast<double>(sizes.back()))({rows}, random).cast(DType::i32);

  // Where a step's memory happens to lie changes its time by some percent. So the spellings take
  // turns, each time with memory of their own.
  Figures figures;
  for (const Stopwatch clock; clock.seconds() < 3;) {
    for (const auto& [name, activate, minimize] : spellings_of(words[0])) {
      Graph g;
      const Value x = g.input("x", {batch, sizes[0]});
      const Value y = g.input("y", {batch}, DType::i32);
      Value h = dense(x, sizes.at(1), "layer1");
      for (std::size_t i = 2; i < sizes.size(); ++i)
        h = dense(activate(h), sizes[i], fmt::format("layer{}", i));
      const Value loss = mean(cross_entropy(h, y));
      Runner step = compile({x, y}, {loss}, minimize(loss)).bind({features, labels});
      for (int i = 0; i < 10; ++i) step.run();
      figures["loss " + name] = step.outputs()[0].item();
      const double seconds = best_time(0.02, [&] {
        for (int i = 0; i < 10; ++i) step.run();
      });
      double& best = figures.try_emplace(name, seconds).first->second;
      best = std::min(best, seconds / 10);
    }
  }
  return figures;
}

}  // namespace weft::bench
