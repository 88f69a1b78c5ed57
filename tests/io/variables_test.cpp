// Saving and loading the variables of a user's graph.

#include "support.hpp"

namespace weft::test {
namespace {

double value_of(const Graph& g, const std::string& name) { return g.read(g.variable(name)).item(); }

TEST_CASE("unnamed layers that were made in another order do not load into each other") {
  const auto gated = [](bool gate_first, const std::string& gate_name, const std::string& name) {
    Graph g;
    const Value x = g.input("x", {batch, 2});
    Value gate = gate_first ? dense(x, 1, gate_name) : Value();
    const Value signal = dense(x, 1, name);
    if (!gate_first) gate = dense(x, 1, gate_name);
    return tanh(signal) * sigmoid(gate);
  };
  const Value trained = gated(true, "", "");
  static_cast<void>(Adam{}.minimize(mean(trained)));
  const Folder folder;
  const std::string path = folder.path("weights");
  save_variables(trained.graph(), path);
  check_error([&] { load_variables(gated(false, "", "").graph(), path); },
              {"weights", "another order"});
  for (const Value& same : {gated(true, "", ""), gated(false, "dense", "dense_2")}) {
    Graph g = same.graph();
    g.write(g.variable("dense.weight"), Tensor::zeros({2, 1}));
    load_variables(g, path);
    CHECK(identical(g.read(g.variable("dense.weight")),
                    read_variables(trained.graph()).at("dense.weight")));
  }
}

using Network = Value (*)(const Value&);

/// Whether the layers of one network load into another, which must then compute what `expected`
/// does.
bool loads(Network saved, Network loaded, Network expected = nullptr) {
  const Folder folder;
  const auto built = [](Network network, std::uint64_t seed) {
    const Value x = Graph(DType::f32, seed).input("x", {batch, 2});
    return std::pair(x, network(x));
  };
  const auto answers = [](const std::pair<Value, Value>& net) {
    return compile({net.first}, {net.second})({random_tensor({3, 2}, 1)})[0];
  };
  const auto trained = built(saved, 1);
  static_cast<void>(Adam{}.minimize(mean(square(trained.second))));
  save_variables(trained.first.graph(), folder.path("net"));
  const auto fresh = built(loaded, 2);
  try {
    load_parameters(fresh.first.graph(), folder.path("net"));
  } catch (const Error& error) {
    check_contains(error.what(), {"unnamed layer dense", "another order", "give each the name"});
    CHECK(identical(answers(fresh), answers(built(loaded, 2))));
    return false;
  }
  CHECK(identical(answers(fresh), answers(built(expected != nullptr ? expected : saved, 1))));
  return true;
}

Value product_of_heads(const Value& x) {
  const Value p = dense(x, 1);
  return p * exp(dense(x, 1));
}

Value product_of_swapped_heads(const Value& x) {
  const Value q = dense(x, 1);
  return dense(x, 1) * exp(q);
}

Value deep_chain(const Value& x) { return dense(tanh(dense(tanh(dense(x, 2)), 2)), 2); }

Value centred_layer(const Value& x) {
  const Value h = dense(x, 2, "first");
  return h - mean(h);
}

TEST_CASE("unnamed layers load where it is certain which is which") {
  CHECK(loads(deep_chain, deep_chain));
  CHECK(loads(product_of_heads, product_of_heads));
  CHECK(loads([](const Value& x) { return product_of_heads(dropout(x, 0.1)); }, product_of_heads));
  CHECK(loads([](const Value& x) { return deep_chain(x + random_normal(x.graph(), x.shape())); },
              deep_chain, deep_chain));
  const Network trunk = [](const Value& x) { return dense(tanh(dense(x, 2)), 2); };
  CHECK(loads(deep_chain, trunk, trunk));
  // The second head is known by its exponential, and the first by being the only one left.
  const Network side_by_side = [](const Value& x) {
    const Value p = dense(x, 1);
    const Value q = exp(dense(x, 1));
    return concatenate({p, q}, 1);
  };
  CHECK(loads(product_of_heads, side_by_side, side_by_side));
}

TEST_CASE("unnamed layers are refused where it is not") {
  CHECK(!loads(product_of_heads, product_of_swapped_heads));
  CHECK(!loads([](const Value& x) { return product_of_heads(dropout(x, 0.1)); },
               product_of_swapped_heads));
  CHECK(!loads([](const Value& x) { return product_of_heads(2 * x); }, product_of_swapped_heads));
  CHECK(!loads([](const Value& x) { return product_of_heads(centred_layer(x)); },
               [](const Value& x) { return product_of_swapped_heads(centred_layer(x)); }));
  CHECK(!loads(product_of_heads, [](const Value& x) { return dense(x, 1); }));
  CHECK(!loads(product_of_heads, [](const Value& x) { return exp(dense(x, 1)); }));
  CHECK(!loads(deep_chain, [](const Value& x) {
    dense(x.graph().input("code", {batch, 2}), 2);  // Any later layer, on an input of its own.
    return x;
  }));
  CHECK(!loads(deep_chain, [](const Value& x) {
    const Dense last(x.graph(), 2, 2);
    return last(tanh(dense(tanh(dense(x, 2)), 2)));
  }));
}

TEST_CASE("heads that differ only in their inputs' numbers or in constants are told apart") {
  static const auto tasks = [](const Value& x, std::initializer_list<int> order,
                               bool by_constants) {
    Value total = sum(x, 1, true);
    Value loss = x.graph().constant(0);
    for (const int task : order) {
      const Value head =
          dense(by_constants ? x * x.graph().constant(random_tensor({2}, task)) : x, 1);
      loss = loss + mean(square(by_constants ? head
                                             : head - x.graph().input(fmt::format("y_{}", task),
                                                                      {batch, 1})));
      if (task == 1) total = total + head;
    }
    return total;
  };
  CHECK(loads([](const Value& x) { return tasks(x, {1, 2}, false); },
              [](const Value& x) { return tasks(x, {1, 2}, false); }));
  CHECK(!loads([](const Value& x) { return tasks(x, {1, 2}, false); },
               [](const Value& x) { return tasks(x, {2, 1}, false); }));
  CHECK(!loads([](const Value& x) { return tasks(x, {1, 2}, true); },
               [](const Value& x) { return tasks(x, {2, 1}, true); }));
}

TEST_CASE("a graph always takes back its own file") {
  const Folder folder;
  Graph g;
  const Value x = g.input("x", {batch, 1});
  dense(x, 1);
  dense(x, 1);
  const double first = value_of(g, "dense.weight");
  save_variables(g, folder.path("twins"));
  g.write(g.variable("dense.weight"), Tensor::zeros({1, 1}));
  load_variables(g, folder.path("twins"));
  CHECK(value_of(g, "dense.weight") == first);
}

/// Two weights with an optimiser each, made in either order.
struct Groups {
  Groups(bool a_first, const Momentum& of_a, const Momentum& of_b) {
    const Value loss = square(a - 3) + square(b + 1);
    updates = a_first ? of_a.minimize(loss, {a}) : of_b.minimize(loss, {b});
    updates += a_first ? of_b.minimize(loss, {b}) : of_a.minimize(loss, {a});
  }

  Numbers after_steps(int count) {
    const Program step = compile({}, {}, updates);
    for (int i = 0; i < count; ++i) step();
    return {g.read(a).item(), g.read(b).item()};
  }

  Graph g;
  Value a = g.parameter("a", {}, init::zeros());
  Value b = g.parameter("b", {}, init::zeros());
  Updates updates;
};

TEST_CASE("optimisers resume whatever order they are made in") {
  const Folder folder;
  for (const Momentum& of_b : {Momentum{.rate = 0.001}, Momentum{.rate = 0.1},
                               Momentum{.rate = 0.1, .schedule = cosine_decay(9), .name = "b"}}) {
    Groups saved(true, {.rate = 0.1}, of_b);
    saved.after_steps(3);
    saved.g.write(saved.g.variable("momentum.rate"), Tensor::full({}, 0.05));
    save_variables(saved.g, folder.path("run"));
    Groups resumed(false, {.rate = 0.1}, of_b);
    load_variables(resumed.g, folder.path("run"));
    CHECK(resumed.after_steps(3) == saved.after_steps(3));
  }
}

TEST_CASE("a setting that the program states is not overridden, and a doubt is refused") {
  const Folder folder;
  Groups saved(true, {.rate = 0.1}, {.rate = 0.2});
  saved.after_steps(2);
  save_variables(saved.g, folder.path("run"));
  const Groups slower(false, {.rate = 0.25}, {.rate = 0.5});
  load_variables(slower.g, folder.path("run"));
  CHECK(Numbers{value_of(slower.g, "momentum.rate"), value_of(slower.g, "momentum_2.rate")} ==
        Numbers{0.5, 0.25});
  CHECK(value_of(slower.g, "momentum_2.velocity.a") == value_of(saved.g, "momentum.velocity.a"));

  static_cast<void>(Momentum{.rate = 0.3}.minimize(saved.a));
  save_variables(saved.g, folder.path("run"));
  check_error([&] { load_variables(slower.g, folder.path("run")); },
              {"momentum_2", ".name", "load_parameters"});
}

/// A weight with a statistic beside it.
struct Scheduled {
  Scheduled(double rate, double target, Index steps)
      : loss(square(w - target)),
        step(compile({}, {loss},
                     Adam{.rate = rate, .schedule = cosine_decay(steps)}.minimize(loss))) {}

  Graph g;
  Value w = g.parameter("w", {}, init::zeros());
  Value statistic = g.state("statistic", Tensor::zeros({}));
  Value own_memory = g.state("own_memory", Tensor::zeros({}), VariableRole::optimizer);
  Value loss;
  Program step;
};

TEST_CASE("a finished run loads, and is fine-tuned from its parameters") {
  const Folder folder;
  Scheduled first(0.1, 1, 100);
  fit(first.step, {});
  for (const Value& state : {first.statistic, first.own_memory})
    first.g.write(state, Tensor::full({}, 7));
  save_variables(first.g, folder.path("run"));

  const Scheduled resumed(0.1, -1, 100);
  load_variables(resumed.g, folder.path("run"));
  CHECK(numbers_of(resumed.w) == numbers_of(first.w));
  check_error([&] { resumed.step(); }, {"run out", "load_parameters"});
  check_error([&] { fit(resumed.step, {}); }, {"run out"});

  const Scheduled longer(0.1, -1, 300);
  load_variables(longer.g, folder.path("run"));
  CHECK(fit(longer.step, {}, {.epochs = 200}).loss() < 0.01);

  Scheduled tuned(0.25, -1, 100);
  load_parameters(tuned.g, folder.path("run"));
  CHECK(Numbers{value_of(tuned.g, "w"), value_of(tuned.g, "statistic"),
                value_of(tuned.g, "own_memory"), value_of(tuned.g, "adam.step"),
                value_of(tuned.g, "adam.rate")} == Numbers{value_of(first.g, "w"), 7, 0, 0, 0.25});
  CHECK(fit(tuned.step, {}).loss() < 0.01);

  tuned.g.parameter("head", {}, init::zeros());
  check_error([&] { load_parameters(tuned.g, folder.path("run")); }, {"no tensor", "head"});
  load_parameters(tuned.g, folder.path("run"), {tuned.w});
  CHECK(numbers_of(tuned.w) == numbers_of(first.w));
}

TEST_CASE("a graph that adds a random op or L-BFGS still loads") {
  const Folder folder;
  Graph saved;
  saved.parameter("w", {}, init::constant(4));
  save_variables(saved, folder.path("w"));
  Graph g;
  const Value w = g.parameter("w", {}, init::zeros());
  const Lbfgs lbfgs({}, square(dropout(w, 0.5) + random_normal(g, {})));
  load_variables(g, folder.path("w"));
  CHECK(value_of(g, "w") == 4);
}

TEST_CASE("a file of variables in format 1 resumes") {
  const auto load = [](bool swapped, double first_rate, double second_rate) {
    Graph g;
    const Value x = dropout(g.input("x", {batch, 2}), 0.1);
    const Value loss = mean(square(swapped ? product_of_swapped_heads(x) : product_of_heads(x)));
    static_cast<void>(Sgd{first_rate, cosine_decay(100)}.minimize(loss));
    static_cast<void>(Sgd{second_rate, cosine_decay(100)}.minimize(loss));
    load_variables(g, WEFT_SOURCE "/tests/data/version-1/variables.safetensors");
    return Numbers{value_of(g, "sgd.step"), value_of(g, "sgd_2.step"), value_of(g, "random.step")};
  };
  CHECK(load(false, 0.125, 0.25) == Numbers{3, 1, 4});
  CHECK(load(false, 0.25, 0.125) == Numbers{1, 3, 4});
  check_error([&] { load(false, 0.125, 0.5); }, {"rate 0.5", "load_parameters"});
  check_error([&] { load(true, 0.125, 0.25); }, {"another order"});
}

}  // namespace
}  // namespace weft::test
