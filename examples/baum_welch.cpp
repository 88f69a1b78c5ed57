// A hidden Markov model finds when a casino swaps its fair die for a loaded one (Baum and others
// 1970). Only the forward pass is written here. The expected counts of the E-step are the gradient
// of the log-likelihood by the log-probabilities (Eisner 2016).

#include <weft/weft.hpp>

#include <cmath>

using namespace weft;

namespace {

/// The dice are swapped after 5% of fair rolls and 10% of loaded ones. Half the loaded rolls are 6.
Tensor roll_dice(Index games, Index rolls) {
  Random random;
  std::vector<std::int32_t> faces;
  bool is_loaded = false;
  for (Index i = 0; i < games * rolls; ++i) {
    if (i % rolls == 0) is_loaded = false;
    if (random.uniform() < (is_loaded ? 0.1 : 0.05)) is_loaded = !is_loaded;
    const Index face = !is_loaded ? random.below(6) : random.below(2) == 0 ? 5 : random.below(5);
    faces.push_back(static_cast<std::int32_t>(face));
  }
  return Tensor::from(faces, {games, rolls});
}

}  // namespace

int main() {
  Graph g(DType::f64);
  const Value faces = g.input("faces", {batch, g.symbol("rolls")}, DType::i32);
  const Value moves =
      g.parameter("moves", Tensor::from({0.8, 0.2, 0.3, 0.7}, {2, 2}));  // [from, to]
  const Value odds = g.parameter(
      "odds", Tensor::from({0.17, 0.14, 0.17, 0.14, 0.17, 0.14, 0.17, 0.14, 0.17, 0.14, 0.15, 0.3},
                           {6, 2}));
  const Value log_moves = log(moves);
  const Value log_odds = log(odds);

  const auto forward = [&](const Inputs& alpha, const Inputs& face) -> Inputs {
    return {logsumexp(expand_dims(alpha[0], 2) + log_moves, 1) + gather(log_odds, face[0])};
  };
  const Value fair = broadcast_to(log(g.constant(Tensor::from({1.0, 0.0}, {2}))), {batch, 2});
  const Value log_likelihood = logsumexp(scan({fair}, {faces}, forward, {.axis = 1}).last[0], 1);

  const auto normalize = [&](const Inputs& counts) {
    return std::vector<Updates>{
        {{moves, counts[0] / sum(counts[0], 1, true)}, {odds, counts[1] / sum(counts[1], 0)}}};
  };
  const Em em({faces}, EmSteps{.log_likelihood = log_likelihood,
                               .expectations = grad(sum(log_likelihood), {log_moves, log_odds}),
                               .closed_form = normalize});
  const Summary summary = em.fit({roll_dice(100, 300)}, {.cycles = 500});

  const double swaps = g.read(moves).at(1);
  const double sixes = g.read(odds).at(11);
  fmt::print(
      "EM {}. The fair die goes after {:.1f}% of rolls (truly 5%), and the loaded one gives "
      "{:.0f}% sixes (50%).\n",
      summary, 100 * swaps, 100 * sixes);
  return std::abs(swaps - 0.05) < 0.01 && std::abs(sixes - 0.5) < 0.03 ? 0 : 1;
}
