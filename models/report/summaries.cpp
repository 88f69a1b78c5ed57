#include <weft/io/words.hpp>
#include <weft/models/report/results.hpp>
#include <weft/models/report/summaries.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

std::string as_words(std::string name) {
  if (name == "bic") return "BIC";
  if (name == "kkt_gap") return "KKT gap";
  std::ranges::replace(name, '_', ' ');
  return name;
}

std::string shown(const std::string& metric, std::optional<double> value) {
  if (!value) return "";
  return metric.ends_with("accuracy") ? fmt::format("{:.2f}%", 100 * *value)
                                      : rounded(*value, metric == "log_likelihood" ? 7 : 4);
}

std::string baseline_name(bool classes) {
  return classes ? "baseline: commonest class" : "baseline: rmse of the mean";
}

}  // namespace

std::vector<std::pair<std::string, const Scores*>> Results::parts() const {
  std::vector<std::pair<std::string, const Scores*>> all;
  if (fit) all.emplace_back("train", &fit->train);
  if (test) all.emplace_back("test", &*test);
  return all;
}

std::vector<std::string> headlines(const Results& results) {
  const Schema& schema = results.model.schema();
  std::vector<std::string> targets;
  for (const Field& target : schema.targets) targets.push_back(target.name);
  std::string aim = schema.task == Task::cluster ? "" : " " + list_in_quotes(targets);
  if (schema.task == Task::classify) aim += " into " + counted(schema.outputs(), "class");
  std::vector<std::string> lines{fmt::format("{}: {}{} from {}", results.model.kind(), schema.task,
                                             aim, counted(schema.width(), "feature"))};
  if (results.fit) lines.push_back(fmt::format("training {}", results.fit->summary));
  for (const auto& [fact, value] : results.model.facts())
    lines.push_back(fmt::format("{}: {}", as_words(fact), rounded(value, 7)));
  return lines;
}

std::vector<Grid> tables(const Results& results) {
  const auto parts = results.parts();
  if (parts.empty()) return {};
  Grid grid{{""}, {"rows"}};
  const Scores& first = *parts[0].second;
  for (const auto& [metric, value] : first.metrics) {
    grid.push_back({as_words(metric)});
    for (const auto& [name, scores] : parts)
      grid.back().push_back(shown(metric, scores->find(metric)));
  }
  const bool classes = !first.confusion.empty();
  if (first.baseline) grid.push_back({baseline_name(classes)});
  for (const auto& [name, scores] : parts) {
    grid[0].push_back(name);
    grid[1].push_back(std::to_string(scores->rows));
    if (first.baseline)
      grid.back().push_back(shown(classes ? "accuracy" : "rmse", scores->baseline));
  }
  return {grid};
}

Grid commonest_mistakes(const Scores& scores, const std::vector<std::string>& labels) {
  std::vector<std::tuple<Index, std::size_t, std::size_t>> mistakes;
  for (std::size_t truth = 0; truth < labels.size(); ++truth) {
    for (std::size_t guess = 0; guess < labels.size(); ++guess) {
      if (truth != guess && scores.confusion[truth][guess] > 0)
        mistakes.emplace_back(-scores.confusion[truth][guess], truth, guess);
    }
  }
  std::ranges::sort(mistakes);
  mistakes.resize(std::min<std::size_t>(mistakes.size(), 10));
  Grid grid{{"true", "predicted", "rows"}};
  for (const auto& [count, truth, guess] : mistakes)
    grid.push_back({labels[truth], labels[guess], std::to_string(-count)});
  return grid;
}

std::vector<std::string> headlines(const Comparison& comparison) {
  std::vector<std::string> lines{fmt::format("{}-fold cross-validation on {}, to {}",
                                             comparison.folds, counted(comparison.rows, "row"),
                                             comparison.task)};
  for (const Standing& standing : comparison.standings) {
    if (!standing.failure.empty())
      lines.push_back(fmt::format("{} failed: {}", standing.candidate.name(), standing.failure));
  }
  return lines;
}

std::vector<Grid> tables(const Comparison& comparison) {
  const std::string metric = comparison.metric();
  const bool classes = comparison.task == Task::classify;
  Grid grid{{"model", metric, "spread", "fit time"}};
  if (classes) grid[0].insert(grid[0].end() - 1, "balanced");
  for (const Standing& standing : comparison.standings) {
    if (!standing.failure.empty()) continue;
    grid.push_back({standing.candidate.name(), shown(metric, standing.mean),
                    "\u00B1" + shown(metric, standing.deviation),
                    fmt::format("{:.2f} s", standing.seconds)});
    if (classes)
      grid.back().insert(grid.back().end() - 1, shown(metric, standing.balanced_accuracy));
  }
  grid.push_back({baseline_name(classes), shown(metric, comparison.baseline)});
  return {grid};
}

std::string step_text(const Forecast& forecast, double step) {
  if (forecast.forecaster.window() != Window::signs) return rounded(step, 7);
  if (step == 0) return "level";
  return step > 0 ? "up" : "down";
}

std::vector<std::string> headlines(const Forecast& forecast) {
  const Forecaster& chosen = forecast.forecaster;
  return {fmt::format("{}: forecast {} from the last {} {}", chosen.model().kind(),
                      in_quotes(forecast.series.name), chosen.lags(), to_string(chosen.window())),
          fmt::format("training {}", forecast.fit.summary)};
}

std::vector<Grid> tables(const Forecast& forecast) {
  const std::string metric = forecast.metric();
  const std::string rows = forecast.held_out.empty() ? "the training values"
                                                     : fmt::format("the last {} values, held out",
                                                                   forecast.held_out.size());
  std::vector<Grid> all{
      {{"one step ahead, on " + rows, metric},
       {forecast.forecaster.model().kind() + " on " + to_string(forecast.forecaster.window()),
        shown(metric, forecast.score)},
       {"baseline: persistence", shown(metric, forecast.persistence)},
       {"baseline: linear", shown(metric, forecast.linear)}}};
  if (!forecast.trials.empty()) all.push_back({{"chosen by rolling validation among", metric}});
  for (const auto& [model, window, settings, error] : forecast.trials) {
    all.back().push_back({model + " on " + to_string(window),
                          std::isinf(error)
                              ? "failed"
                              : shown(metric, window == Window::signs ? 1 - error : error)});
  }
  if (!forecast.ahead.empty()) all.push_back({{"steps after the end", "forecast"}});
  for (const double step : forecast.ahead)
    all.back().push_back({std::to_string(all.back().size()), step_text(forecast, step)});
  return all;
}

}  // namespace weft
