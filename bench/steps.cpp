#include <weft/models/training/stopwatch.hpp>

#include <algorithm>
#include <cstdlib>

#include "bench.hpp"

namespace weft::bench {
namespace {

using Activate = Value (*)(const Value&);

auto perceptron(const std::vector<Index>& sizes, Activate activate) {
  return [=](Value h, const Value& y) {
    for (std::size_t i = 0; i < sizes.size(); ++i)
      h = dense(i == 0 ? h : activate(h), sizes[i], fmt::format("layer{}", i));
    return mean(cross_entropy(h, y));
  };
}

/// Two halves of a row go through one tower with a skip connection, and a contrastive loss pulls
/// the results together or apart.
Value two_towers(const Value& x, const Value& y) {
  const Dense first(x.graph(), 40, 100, "first");
  const Dense second(x.graph(), 100, 100, "second");
  const Dense last(x.graph(), 100, 50, "last");
  const auto tower = [&](const Value& half) {
    const Value h = relu(first(half));
    return last(h + tanh(second(h)));
  };
  const Value distance = sum(square(tower(slice(x, 1, 0, 40)) - tower(slice(x, 1, 40, 80))), 1);
  return mean(where(y, distance, square(relu(4 - sqrt(distance + 1e-6)))));
}

Value recurrent(const Value& x, const Value& y) {
  return mean(cross_entropy(dense(gru(x, {.units = 32, .name = "gru"}).last, 10, "output"), y));
}

/// `sizes` are its units, steps, inputs and rows.
Workload long_memory(const std::vector<Index>& sizes) {
  return {{sizes.at(1), sizes.at(2)},
          10,
          sizes.at(3),
          8,
          true,
          [units = sizes[0]](const Value& x, const Value& y) {
            return mean(cross_entropy(
                dense(lstm(x, {.units = units, .name = "lstm"}).last, 10, "output"), y));
          }};
}

Workload workload(const Words& words) {
  const std::string& name = words.at(0);
  if (name == "lstm") {
    std::vector<Index> sizes;
    for (const std::string& word : std::span(words).subspan(2)) sizes.push_back(std::stol(word));
    return long_memory(sizes);
  }
  const std::map<std::string, Workload> all{
      {"online", {{16}, 26, 1, 16000, false, perceptron({32, 26}, sigmoid)}},
      {"small", {{64}, 10, 64, 200, true, perceptron({128, 128, 10}, relu)}},
      {"fashion", {{784}, 10, 128, 60, true, perceptron({256, 10}, relu)}},
      {"wide", {{1024}, 10, 512, 4, false, perceptron({1024, 1024, 10}, relu)}},
      {"towers", {{80}, 2, 48, 200, true, two_towers}},
      {"gru", {{20, 8}, 10, 32, 100, true, recurrent}}};
  return all.at(name);
}

Updates descend(const Value& loss, bool adam) {
  return adam ? Adam{}.minimize(loss) : Sgd{}.minimize(loss);
}

void leave_for_peers(const std::string& file, const Inputs& inputs,
                     const std::vector<Tensor>& data) {
  TensorFile start{read_variables(inputs[0].graph())};
  std::erase_if(start.tensors, [&](const auto& entry) {
    return std::ranges::count(inputs[0].graph().parameters(), entry.first, &Value::label) == 0;
  });
  for (std::size_t i = 0; i < inputs.size(); ++i) start.tensors.emplace(inputs[i].label(), data[i]);
  write_safetensors(file, start);
}

}  // namespace

void explain(const Program& program, const std::vector<Tensor>& feeds) {
  if (std::getenv("WEFT_EXPLAIN") == nullptr) return;
  const Index rows = feeds[0].shape().rank() > 0 ? feeds[0].shape()[0] : 0;
  fmt::print(stderr, "{}\n{}\n", *program.plan(rows), profile(program, feeds));
}

double best_time(double seconds, const std::function<void()>& work) {
  double best = std::numeric_limits<double>::infinity();
  for (const Stopwatch all; all.seconds() < seconds;) {
    const Stopwatch one;
    work();
    best = std::min(best, one.seconds());
  }
  return best;
}

Figures time_descent(const std::string& file, const Inputs& inputs, const std::vector<Tensor>& data,
                     const std::function<Value()>& build_loss, bool adam) {
  constexpr int steps_in_an_epoch = 50;  // As in bench/peers.
  const Stopwatch compiling;
  const Value loss = build_loss();
  const Program program = compile(inputs, {loss}, descend(loss, adam));
  Runner step = program.bind(data);
  Figures figures{{"compile_seconds", compiling.seconds()}};
  leave_for_peers(file, inputs, data);
  explain(program, data);
  int epoch = 0;
  const double seconds = best_time(1, [&] {
    double total = 0;
    for (int i = 0; i < steps_in_an_epoch; ++i) {
      step.run();
      total += step.outputs()[0].item();
    }
    if (++epoch == 2) figures["loss"] = total / steps_in_an_epoch;
  });
  figures["seconds"] = seconds / steps_in_an_epoch;
  return figures;
}

Figures time_minibatches(const std::string& file, const Inputs& inputs,
                         const std::vector<Tensor>& data, Index rows, bool adam,
                         const Value& loss) {
  const Index steps = data[0].shape()[0] / rows;
  std::vector<Tensor> minibatches;
  for (const Tensor& all : data)
    minibatches.push_back(all.reshaped(join({steps, rows}, all.shape().axes(1))));
  leave_for_peers(file, inputs, minibatches);

  const Stopwatch compiling;
  const Program step = compile(inputs, {loss}, descend(loss, adam));
  static_cast<void>(step.plan(rows));
  Figures figures{{"compile_seconds", compiling.seconds()},
                  {"seconds", std::numeric_limits<double>::infinity()}};

  for (std::size_t i = 0; i < data.size(); ++i) minibatches[i] = data[i].rows(0, rows);
  explain(step, minibatches);

  InterruptFlag enough = false;
  const Stopwatch clock;
  double epoch_start = 0;
  const auto on_epoch = [&](const Epoch& epoch) {
    figures["seconds"] =
        std::min(figures["seconds"], (clock.seconds() - epoch_start) / static_cast<double>(steps));
    if (epoch.number == 2) figures["loss"] = epoch.loss;
    enough = epoch.number >= 4 && clock.seconds() > 1;
    epoch_start = clock.seconds();
  };
  fit(step, data,
      {.epochs = 10'000,
       .batch_size = rows,
       .shuffle = false,
       .on_epoch = on_epoch,
       .interrupt = &enough});
  return figures;
}

Figures time_workload(const std::string& file, const Workload& work, DType dtype) {
  Random random;
  const Index rows = work.batch_size * work.steps;
  const Tensor features = init::normal(1)(join({rows}, work.row), random).cast(dtype);
  const Tensor labels =
      init::uniform(0, static_cast<double>(work.classes))({rows}, random).cast(DType::i32);
  Graph g(dtype);
  const Value x = g.input("x", join({batch}, work.row));
  const Value y = g.input("y", {batch}, DType::i32);
  return time_minibatches(file, {x, y}, {features, labels}, work.batch_size, work.adam,
                          work.loss(x, y));
}

Figures time_step(const Words& words) {
  return time_workload(words.at(1) + "/" + words[0] + ".safetensors", workload(words),
                       words.back() == "f64" ? DType::f64 : DType::f32);
}

Figures time_prediction(const Words& /*words*/) {
  Graph g;
  const Value x = g.input("x", {batch, 64});
  Runner runner = compile({x}, {softmax(dense(relu(dense(relu(dense(x, 128)), 128)), 10))})
                      .bind({Tensor::full({1, 64}, 0.5)});
  return {{"seconds", best_time(0.5, [&] {
                        for (int i = 0; i < 1000; ++i) runner.run();
                      }) / 1000}};
}

Figures time_reading(const Words& words) {
  Index rows = 0;
  const double seconds = best_time(3, [&] { rows = read_table(words.at(0)).rows(); });
  return {{"seconds", seconds}, {"rows", static_cast<double>(rows)}};
}

}  // namespace weft::bench
