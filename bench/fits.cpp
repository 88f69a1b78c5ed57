#include <weft/models/training/stopwatch.hpp>

#include <algorithm>

#include "bench.hpp"

namespace weft::bench {
namespace {

Table read_labelled(const std::string& path) {
  return read_table(path, {.labels = path.ends_with(".npy") ? path + ".labels" : ""});
}

}  // namespace

Figures time_fit(const Words& words) {
  const Table table = read_labelled(words.at(0));
  Settings settings;
  for (std::size_t i = 3; i + 1 < words.size(); i += 2) settings[words[i]] = words[i + 1];
  const std::unique_ptr<Model> model =
      Model::make(words.at(2), settings, {.target = {table.columns.back().name()}});
  Figures figures{{"seconds", std::numeric_limits<double>::infinity()}};
  for (const Stopwatch clock; clock.seconds() < 1;) {
    const FitReport report = model->fit(table);
    figures["seconds"] = std::min(figures["seconds"], report.summary.seconds);
    for (const auto& [name, value] : report.train.metrics) figures[name] = value;
  }
  for (const auto& [name, value] : model->evaluate(read_labelled(words.at(1))).metrics)
    figures["test_" + name] = value;
  figures.merge(model->facts());
  return figures;
}

/// The mark is where 20 cycles of the default EM get to. All ways start from the same weights.
Figures time_ways_to_fit(const Words& words) {
  const Table table = read_table(words.at(0));
  const auto train = [&](const std::string& way, Index epochs) {
    const std::unique_ptr<Model> moe =
        Model::make("moe", {{"fit", way}, {"restarts", "1"}, {"epochs", std::to_string(epochs)}});
    return moe->fit(table);
  };
  const FitReport mark = train("em", 20);
  Figures figures;
  // Runs of growing length, since a falling rate depends on the length.
  const auto race = [&](const std::string& name,
                        const std::function<std::pair<bool, double>(Index)>& run) {
    double seconds = 0;
    for (Index epochs = 1; seconds < 2 && epochs < 100'000; epochs += 1 + epochs / 4) {
      const auto [reached, time] = run(epochs);
      seconds = time;
      figures[name + ".cycles"] = static_cast<double>(epochs);
      figures[name + ".seconds"] = seconds;
      figures[name + ".reached"] = reached ? 1 : 0;
      if (reached) return;
    }
  };
  for (const char* way : {"em-step", "ascent", "lbfgs"}) {
    race(way, [&](Index epochs) {
      const Summary summary = train(way, epochs).summary;
      return std::pair(summary.loss() >= mark.summary.loss(), summary.seconds);
    });
  }
  figures.insert(
      {{"em.cycles", 20}, {"em.seconds", train("em", 20).summary.seconds}, {"em.reached", 1}});

  // A network with about as many weights, held to the mixture's loss on the training rows.
  Notices notices;
  const Schema schema = infer_schema(table, {}, notices);
  const Index hidden =
      4 * (schema.width() + 1) * (schema.outputs() + 1) / (schema.width() + 1 + schema.outputs());
  const char* metric = schema.has_labels() ? "log_loss" : "rmse";
  race("mlp", [&](Index epochs) {
    const FitReport report = Mlp({.hidden = {hidden}, .descent = {.epochs = epochs}}).fit(table);
    return std::pair(report.train[metric] <= mark.train[metric], report.summary.seconds);
  });
  return figures;
}

Figures draw_chart(const Words& words) {
  plot::Bars bars{"A training step, against the faster of JAX and PyTorch", "times as fast"};
  for (std::size_t i = 1; i + 1 < words.size(); i += 2) {
    bars.names.push_back(words[i]);
    bars.values.push_back(std::stod(words[i + 1]));
  }
  write_file(words.at(0), to_svg(bars));
  return {};
}

}  // namespace weft::bench
