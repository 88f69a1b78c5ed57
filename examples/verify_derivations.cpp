// Checks the classic learning rules as textbooks derive them, and catches three slips that are
// found in print about mixtures of experts.

#include <weft/weft.hpp>

using namespace weft;

namespace {

/// Prints a report, and says whether it came out as it should.
bool expect(bool holds, std::string_view claim, const Report& report) {
  fmt::print("{}\n  {}\n", claim, report);
  return report.ok() == holds;
}

Tensor noise(const Shape& shape, std::uint64_t seed) {
  Random random(seed);
  return init::normal(1)(shape, random);
}

/// The sum over rows of each input times each delta.
Value outer_sum(const Value& inputs, const Value& deltas) {
  return matmul(transpose(inputs), deltas);
}

bool adaline() {
  Graph g;
  const Value x = g.input("x", {batch, 3});
  const Value y = g.input("y", {batch});
  const Value w = g.parameter("w", {3}, init::normal(1));
  const Value error = 0.5 * sum(square(y - matmul(x, w)));
  const Derivation by_hand = [&](const Lookup& at) {
    const std::vector<double> xs = at(x);
    const std::vector<double> ys = at(y);
    const std::vector<double> ws = at(w);
    std::vector<double> gradient(3);
    for (std::size_t row = 0; row < ys.size(); ++row) {
      const double miss =
          ys[row] - (ws[0] * xs[3 * row] + ws[1] * xs[3 * row + 1] + ws[2] * xs[3 * row + 2]);
      for (std::size_t j = 0; j < 3; ++j) gradient[j] -= miss * xs[3 * row + j];
    }
    return gradient;
  };
  return expect(true, "Adaline, in plain C++: dE/dw = -sum (y - w.x) x",
                check_derivation(error, w, by_hand, {{x, noise({8, 3}, 1)}, {y, noise({8}, 2)}}));
}

bool backpropagation() {
  Graph g;
  const Value x = g.input("x", {batch, 3});
  const Value y = g.input("y", {batch, 2});
  const Dense hidden(g, 3, 4, "hidden");
  const Dense output(g, 4, 2, "output");
  const Value o_s = sigmoid(hidden(x));
  const Value o_v = sigmoid(output(o_s));
  const Value error = 0.5 * sum(square(y - o_v));

  const Value d_v = o_v * (1 - o_v) * (y - o_v);
  const Value d_s = o_s * (1 - o_s) * matmul(d_v, transpose(output.weight));
  const Feeds feeds{{x, noise({8, 3}, 1)}, {y, noise({8, 2}, 2)}};
  return expect(true, "Backpropagation, output units: d_v = o_v (1 - o_v) (y_v - o_v)",
                check_derivation(error, output.weight, -outer_sum(o_s, d_v), feeds)) &&
         expect(true, "Backpropagation, hidden units: d_s = o_s (1 - o_s) sum_v w_sv d_v",
                check_derivation(error, hidden.weight, -outer_sum(x, d_s), feeds));
}

bool kohonen() {
  Graph g;
  const Value x = g.input("x", {batch, 3});
  const Value w = g.parameter("w", {4, 3}, init::normal(1));
  const Value distances = squared_distance(x, w);
  const Value winner = argmin(distances, 1);
  const Value pull = scatter_add(zeros_like(w), winner, x - gather(w, winner));
  return expect(true, "Kohonen: moving the winner by x - w_c descends 1/2 sum |x - w_c|^2",
                check_derivation(0.5 * sum(min(distances, 1)), w, -pull, {{x, noise({8, 3}, 1)}}));
}

/// Two experts of two classes, and their gate.
struct Mixture {
  explicit Mixture(Index inputs)
      : x(g.input("x", {batch, inputs})),
        d(one_hot(t, 2)),
        v(g.parameter("gate", {inputs, 2}, init::normal(1))),
        w(g.parameter("experts", {inputs, 2, 2}, init::normal(1))),
        a(softmax(matmul(x, v))),
        y(softmax(reshape(matmul(x, reshape(w, {inputs, 4})), {batch, 2, 2}))),
        y_t(sum(y * expand_dims(d, 1), 2)),
        likelihood(sum(log(sum(a * y_t, 1))).named("the log-likelihood")),
        posterior(a * y_t / sum(a * y_t, 1, true)) {}

  [[nodiscard]] Value gate_gradient(const Value& h) const { return outer_sum(x, h - a); }
  [[nodiscard]] Value expert_gradient(const Value& h, const Value& outputs) const {
    return reshape(
        outer_sum(x, reshape(expand_dims(h, 2) * (expand_dims(d, 1) - outputs), {batch, 4})),
        w.shape());
  }
  [[nodiscard]] Updates step(const Value& h) const {
    return {{v, v + 0.1 * gate_gradient(h)}, {w, w + 0.1 * expert_gradient(h, y)}};
  }

  Graph g{DType::f64};
  Value t = g.input("t", {batch}, DType::i32);
  Value x, d, v, w, a, y, y_t, likelihood, posterior;
};

bool mixture_gradients() {
  const Mixture m(3);
  const Feeds feeds{{m.x, noise({6, 3}, 1)}, {m.t, Tensor::from({0, 1, 1, 0, 1, 0}, {6})}};
  const Value& h = m.posterior;
  const Value q = sum(stop_gradient(h) * (log(m.a) + log(m.y_t)));
  const Value product_one = m.y / sqrt(prod(m.y, 2, true));
  return expect(true, "Experts: dQ/dw_ij = sum h_i (d_j - y_ij) x",
                check_derivation(q, m.w, m.expert_gradient(h, m.y), feeds)) &&
         expect(true, "Gate: dQ/dv_i = sum (h_i - a_i) x",
                check_derivation(q, m.v, m.gate_gradient(h), feeds)) &&
         expect(true, "Fisher's identity: l and Q have the same gradient",
                check_derivation(m.likelihood, m.w, grad(q, m.w), feeds)) &&
         expect(false, "Slip: an expert's outputs have the product 1, rather than the sum",
                check_derivation(m.likelihood, m.w, m.expert_gradient(h, product_one), feeds)) &&
         expect(false, "Slip: h_i = y_it, without the gate and the normalisation",
                check_derivation(m.likelihood, m.w, m.expert_gradient(m.y_t, m.y), feeds)) &&
         expect(false, "Slip: the gate moves by h_i (h_i - a_i) x",
                check_derivation(m.likelihood, m.v, outer_sum(m.x, h * (h - m.a)), feeds));
}

/// The experts give the first class 0.8 and 0.9, and the gate gives the first expert 0.8.
bool mixture_step() {
  Mixture m(1);
  const auto logs = [&](const Tensor& odds) { return compile({}, {log(m.g.constant(odds))})()[0]; };
  m.g.write(m.v, logs(Tensor::from({0.8, 0.2}, {1, 2})));
  m.g.write(m.w, logs(Tensor::from({0.8, 0.2, 0.9, 0.1}, {1, 2, 2})));
  const Feeds feeds{{m.x, Tensor::full({3, 1}, 1)}, {m.t, Tensor::from({0, 0, 1}, {3})}};
  return expect(true, "A step with the posterior raises the likelihood",
                check_ascent(m.likelihood, m.step(m.posterior), feeds)) &&
         expect(false, "Slip: a step with h_i = y_it lowers it",
                check_ascent(m.likelihood, m.step(m.y_t), feeds));
}

}  // namespace

int main() {
  return adaline() && backpropagation() && kohonen() && mixture_gradients() && mixture_step() ? 0
                                                                                              : 1;
}
