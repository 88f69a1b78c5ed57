// An LSTM learns whether a sequence of tokens ends as it began. The sequences have 2 to 25 tokens.
// Each batch holds those of like length, and is made while the one before is in training.

#include <weft/weft.hpp>

using namespace weft;

namespace {

constexpr Index rows = 32;
constexpr Index kinds = 4;

/// The tokens, the lengths and the answers. Tokens past a row's length are padding.
std::vector<Tensor> make_batch(BatchRequest request) {
  Random& random = request.random;
  const Index longest = 4 + 3 * (request.number % 8);
  std::vector<std::int32_t> tokens(rows * longest);
  std::vector<std::int32_t> lengths;
  std::vector<std::int32_t> answers;
  for (std::int32_t& token : tokens) token = static_cast<std::int32_t>(random.below(kinds));
  for (Index row = 0; row < rows; ++row) {
    const Index length = longest - random.below(3);
    std::int32_t& last = tokens[row * longest + length - 1];
    if (random.below(3) == 0) last = tokens[row * longest];
    lengths.push_back(static_cast<std::int32_t>(length));
    answers.push_back(last == tokens[row * longest] ? 1 : 0);
  }
  return {Tensor::from(tokens, {rows, longest}), Tensor::from(lengths, {rows}),
          Tensor::from(answers, {rows})};
}

}  // namespace

int main() {
  Graph g;
  const Value tokens = g.input("tokens", {batch, g.symbol("steps")}, DType::i32);
  const Value lengths = g.input("lengths", {batch}, DType::i32);
  const Value answers = g.input("answers", {batch}, DType::i32);
  const Recurrent read =
      lstm(embedding(tokens, kinds, 8), {.units = 32, .both_ways = true, .lengths = lengths});
  const Value logits = dense(tanh(dense(read.last, 16)), 2);
  const Value loss = mean(cross_entropy(logits, answers));

  const Program step = compile({tokens, lengths, answers}, {loss},
                               Adam{.rate = 0.01, .schedule = cosine_decay(4000)}.minimize(loss));
  const Summary summary = fit(step, BatchSource(80, make_batch), {.epochs = 50});

  const Program score = compile({tokens, lengths, answers}, {mean(argmax(logits, 1) == answers)});
  double accuracy = 0;
  for (Index number = 0; number < 40; ++number)
    accuracy += score(make_batch({.number = number, .random = Random(number)}))[0].item() / 40;
  fmt::print("Training {}. It is right on {:.1f}% of new sequences; guessing gives 50%.\n", summary,
             100 * accuracy);
  return accuracy > 0.98 ? 0 : 1;
}
