#include "ops.hpp"

#include <weft/models/training/stopwatch.hpp>

#include <algorithm>

namespace weft::bench {
namespace {

double time_runs(Runner& runner) {
  runner.run();
  const Stopwatch one;
  runner.run();
  // Enough runs that the clock's own time does not count.
  const int runs = std::max(1, static_cast<int>(1e-4 / std::max(one.seconds(), 1e-7)));
  return best_time(0.05,
                   [&] {
                     for (int i = 0; i < runs; ++i) runner.run();
                   }) /
         runs;
}

void time_trial(const TimedOp& op, const std::string& size, const std::string& folder,
                Figures& figures) {
  Draw draw(size == "large");
  std::vector<Tensor> feeds = op.inputs(draw);
  Graph g(feeds[0].dtype() == DType::f64 ? DType::f64 : DType::f32);
  TensorFile file;
  Inputs inputs;
  for (const Tensor& feed : feeds) {
    inputs.push_back(g.input(fmt::format("input {}", inputs.size()), feed.shape(), feed.dtype()));
    file.tensors.emplace(inputs.back().label(), feed);
  }
  const auto time = [&](const std::string& job, const Inputs& outputs) {
    const Program program = compile(inputs, outputs, {}, {.training = true});
    explain(program, feeds);
    Runner runner = program.bind(feeds);
    figures[fmt::format("{}/{}/{}", op.name, size, job)] = time_runs(runner);
    for (std::size_t i = 0; i < outputs.size(); ++i)
      file.tensors.emplace(fmt::format("{} {}", job, i), runner.outputs()[i]);
  };
  const Value result = op.apply(inputs);
  time("value", {result});
  if (op.differentiated > 0) {
    const Inputs wanted(inputs.begin(), inputs.begin() + op.differentiated);
    inputs.push_back(g.input("adjoint", result.shape()));
    feeds.push_back(file.tensors["adjoint"] = draw.uniform(result.shape()));
    time("gradient", vjp(result, wanted, inputs.back()));
  }
  write_safetensors(fmt::format("{}/{}.{}.op", folder, op.name, size), file);
}

}  // namespace

Figures time_ops(const Words& words) {
  const std::span names = std::span(words).subspan(1);
  Figures figures;
  for (const auto family : {timed_functions, timed_arrays, timed_matrices, timed_layers}) {
    for (const TimedOp& op : family()) {
      if (!names.empty() && std::ranges::count(names, op.name) == 0) continue;
      for (const char* size : {"small", "large"}) time_trial(op, size, words[0], figures);
    }
  }
  return figures;
}

}  // namespace weft::bench
