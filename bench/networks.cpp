// Steps whose time goes into convolutions, attention, lookups and scatters. bench/peers has the
// same networks.

#include "bench.hpp"

namespace weft::bench {
namespace {

Value classify(const Value& features, const Value& y) {
  return mean(cross_entropy(dense(features, 10, "output"), y));
}

Workload lenet(Index side, Index colours, Index first, Index second, Index rows) {
  return {{side, side, colours}, 10, rows, 16, true, [=](const Value& x, const Value& y) {
            const Value h = max_pool(relu(conv2d(x, first, 5, "first")), 2);
            const Value k = max_pool(relu(conv2d(h, second, 5, "second")), 2);
            return classify(relu(dense(reshape(k, {batch, -1}), 100, "hidden")), y);
          }};
}

Workload resnet(Index side, Index channels, Index rows) {
  return {{side, side, channels}, 10, rows, 8, true, [=](Value h, const Value& y) {
            for (int i = 0; i < 4; i += 2) {
              const auto layer = [&](const Value& x, int number) {
                return conv2d(x, channels, 3, fmt::format("layer{}", number), {.padding = 1});
              };
              h = relu(h + layer(relu(layer(h, i)), i + 1));
            }
            return classify(mean(reshape(h, {batch, -1, channels}), 1), y);
          }};
}

Tensor whole_numbers(const Shape& shape, Index limit, Random& random) {
  return init::uniform(0, static_cast<double>(limit))(shape, random).cast(DType::i32);
}

Figures time_ratings(const std::string& file, Index users, Index items, Index width, Index rows) {
  Random random;
  const Shape all{1000 * rows};
  Graph g;
  const Value user = g.input("user", {batch}, DType::i32);
  const Value item = g.input("item", {batch}, DType::i32);
  const Value y = g.input("y", {batch});
  const Value guess =
      sum(embedding(user, users, width, "users") * embedding(item, items, width, "items"), 1);
  return time_minibatches(file, {user, item, y},
                          {whole_numbers(all, users, random), whole_numbers(all, items, random),
                           init::normal(1)(all, random).cast(DType::f32)},
                          rows, false, mean(squared_error(guess, y)));
}

/// In each round, a node adds up what its neighbours send, and mixes that with its own state.
Figures time_graphnet(const std::string& file, Index nodes, Index edges, Index width) {
  Random random;
  Graph g;
  const Value x = g.input("x", {nodes, width});
  const Value from = g.input("from", {edges}, DType::i32);
  const Value to = g.input("to", {edges}, DType::i32);
  const Value y = g.input("y", {nodes}, DType::i32);
  Value h = x;
  for (int i = 0; i < 3; ++i) {
    const Value heard = scatter_add(zeros_like(h), to, gather(h, from));
    h = relu(dense(h, width, fmt::format("own{}", i)) +
             dense(0.2 * heard, width, fmt::format("heard{}", i)));
  }
  return time_descent(
      file, {x, from, to, y},
      {init::normal(1)(x.shape(), random).cast(DType::f32), whole_numbers({edges}, nodes, random),
       whole_numbers({edges}, nodes, random), whole_numbers({nodes}, 10, random)},
      [&] { return classify(h, y); }, true);
}

}  // namespace

Figures time_network(const Words& words) {
  const std::string& name = words.at(0);
  const std::string file = words.at(1) + "/" + name + ".safetensors";
  const auto size = [&](std::size_t i) { return std::stol(words.at(i + 2)); };
  if (name == "ratings") return time_ratings(file, size(0), size(1), size(2), size(3));
  if (name == "graphnet") return time_graphnet(file, size(0), size(1), size(2));
  return time_workload(file,
                       name == "lenet" ? lenet(size(0), size(1), size(2), size(3), size(4))
                                       : resnet(size(0), size(1), size(2)),
                       DType::f32);
}

}  // namespace weft::bench
