// A small transformer learns to predict the next character of a text, and then writes its own.
// The arguments are [--short] [FILE...]. By default it reads sayings from Debian's fortunes.

#include <weft/weft.hpp>

#include <algorithm>
#include <cstdio>
#include <fstream>

using namespace weft;

constexpr Index alphabet = 96;  // A new line, and the printable characters of ASCII.
constexpr Index context = 64;
constexpr Index width = 96;

std::vector<int> read_characters(const std::vector<std::string>& paths) {
  std::vector<int> text;
  for (const std::string& path : paths) {
    std::ifstream file(path);
    for (char c = 0; file.get(c);) {
      if (c == '\n' || (c >= ' ' && c <= '~')) text.push_back(c == '\n' ? 0 : c - ' ' + 1);
    }
  }
  return text;
}

/// The logits of the character after each of `tokens` [batch, steps].
Value transformer(const Value& tokens) {
  Value h = embedding(tokens, alphabet, width) +
            embedding(arange(tokens.graph(), tokens.shape()[1]), context, width);
  for (int block = 0; block < 3; ++block) {
    h = h + multi_head_attention(rms_norm(h), {.heads = 6, .mask = {.causal = true}});
    h = h + dense(gelu(dense(rms_norm(h), 4 * width)), width);
  }
  return dense(rms_norm(h), alphabet);
}

int main(int count, char** words) {
  std::vector<std::string> paths(words + 1, words + count);
  const bool is_short = std::erase(paths, "--short") > 0;
  const bool has_paths = !paths.empty();
  for (const char* name :
       {"people", "science", "work", "art", "wisdom", "literature", "education"}) {
    if (!has_paths) paths.push_back(fmt::format("/usr/share/games/fortunes/{}", name));
  }
  const std::vector<int> text = read_characters(paths);
  if (text.size() < 25'000) {
    fmt::print("There is too little text; install fortunes, or name files of 25 kB or more.\n");
    return 77;
  }
  const Index kept = std::ssize(text) * 19 / 20;  // The rest is held out.

  Graph g;
  const Value tokens = g.input("tokens", {batch, g.symbol("steps")}, DType::i32);
  const Value logits = transformer(tokens);
  const Value next = g.input("next", tokens.shape(), DType::i32);
  const Value loss = mean(cross_entropy(logits, next));

  // Stretches of the text that start anywhere, and the same again one character on.
  const auto stretches = [&](Index first, Index last, Index rows, Random random) {
    std::vector both{Tensor::zeros({rows, context}, DType::i32),
                     Tensor::zeros({rows, context}, DType::i32)};
    for (Index row = 0; row < rows; ++row) {
      const Index start = first + random.below(last - first - context);
      for (const Index shift : {0, 1})
        std::copy_n(text.begin() + start + shift, context,
                    both[shift].elements<int>().begin() + row * context);
    }
    return both;
  };
  const Index epochs = is_short ? 2 : 10;
  const Index steps = is_short ? 80 : 500;
  const Adam adam{.rate = 0.004,
                  .beta2 = 0.99,
                  .weight_decay = 0.1,
                  .schedule = warmup(40, cosine_decay(epochs * steps - 40))};
  const Summary summary =
      fit(compile({tokens, next}, {loss}, adam.minimize(loss)),
          BatchSource(steps,
                      [&](BatchRequest request) { return stretches(0, kept, 16, request.random); }),
          {.epochs = epochs, .on_epoch = [](const Epoch& epoch) {
             fmt::print("epoch {:2} of {}: loss {:.4f}\n", epoch.number, epoch.limit, epoch.loss);
             static_cast<void>(std::fflush(stdout));
           }});

  const double nats =
      compile({tokens, next}, {loss})(stretches(kept, std::ssize(text), 200, Random()))[0].item();
  fmt::print(
      "Held-out text takes {:.3f} nats a character, after {:.1f} s of training. It writes:\n\n",
      nats, summary.seconds);

  const Program draw =
      compile({tokens}, {random_categorical(slice(logits, 1, -1, tokens.shape()[1]) / 0.7)});
  std::vector<int> written{0};
  while (std::ssize(written) < (is_short ? 40 : 500)) {
    const Index seen = std::min(std::ssize(written), context);
    written.push_back(
        static_cast<int>(draw({Tensor::view(&written.back() + 1 - seen, {1, seen})})[0].item()));
    fmt::print("{}", static_cast<char>(written.back() == 0 ? '\n' : written.back() - 1 + ' '));
  }
  fmt::print("\n");
  // The frequencies of the characters alone give about 3.2 nats.
  return has_paths || nats < (is_short ? 2.7 : 1.8) ? 0 : 1;
}
