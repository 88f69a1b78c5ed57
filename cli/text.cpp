#include <weft/io/text/grid.hpp>
#include <weft/io/text/words.hpp>

#include <algorithm>

#include "results.hpp"

namespace weft::cli {
namespace {

/// A wider matrix would not fit a terminal.
constexpr std::size_t most_classes_in_full = 30;

std::string as_words(std::string name) {
  std::replace(name.begin(), name.end(), '_', ' ');
  return name;
}

std::string shown(const std::string& metric, std::optional<double> value) {
  if (!value) return "";
  return metric.ends_with("accuracy") ? fmt::format("{:.2f}%", 100 * *value)
                                      : rounded(*value, metric == "log_likelihood" ? 8 : 4);
}

std::string headline(const Model& model) {
  const Schema& schema = model.schema();
  std::vector<std::string> targets;
  for (const Field& target : schema.targets) targets.push_back(target.name);
  std::string aim = schema.task == Task::cluster ? "" : " " + list_in_quotes(targets);
  if (schema.task == Task::classify) aim += " into " + counted(schema.outputs(), "class");
  return fmt::format("{}: {}{} from {}\n", model.kind(), schema.task, aim,
                     counted(schema.width(), "feature"));
}

std::string metric_table(const std::vector<std::pair<std::string, const Scores*>>& parts) {
  Grid grid{{""}, {"rows"}};
  const Scores& first = *parts[0].second;
  for (const auto& [metric, value] : first.metrics) {
    grid.push_back({as_words(metric)});
    for (const auto& [name, scores] : parts)
      grid.back().push_back(shown(metric, scores->find(metric)));
  }
  const bool classes = !first.confusion.empty();
  if (first.baseline)
    grid.push_back({classes ? "baseline: commonest class" : "baseline: rmse of the mean"});
  for (const auto& [name, scores] : parts) {
    grid[0].push_back(name);
    grid[1].push_back(std::to_string(scores->rows));
    if (first.baseline)
      grid.back().push_back(shown(classes ? "accuracy" : "rmse", scores->baseline));
  }
  return aligned(grid);
}

std::string commonest_mistakes(const Scores& scores, const std::vector<std::string>& labels) {
  std::vector<std::tuple<Index, std::size_t, std::size_t>> mistakes;
  for (std::size_t truth = 0; truth < labels.size(); ++truth) {
    for (std::size_t guess = 0; guess < labels.size(); ++guess) {
      if (truth != guess && scores.confusion[truth][guess] > 0)
        mistakes.emplace_back(-scores.confusion[truth][guess], truth, guess);
    }
  }
  std::sort(mistakes.begin(), mistakes.end());
  mistakes.resize(std::min<std::size_t>(mistakes.size(), 10));
  Grid grid{{"true", "predicted", "rows"}};
  for (const auto& [count, truth, guess] : mistakes)
    grid.push_back({labels[truth], labels[guess], std::to_string(-count)});
  return aligned(grid, 2);
}

std::string confusion_matrix(const std::string& part, const Scores& scores,
                             const std::vector<std::string>& labels) {
  if (labels.size() > most_classes_in_full)
    return fmt::format("commonest mistakes on the {} rows\n{}", part,
                       commonest_mistakes(scores, labels));
  const bool numbered = joined(labels, "  ").size() > 80;
  Grid grid{{""}};
  for (std::size_t i = 0; i < labels.size(); ++i) {
    grid[0].push_back(numbered ? fmt::format("({})", i + 1) : labels[i]);
    grid.push_back({numbered ? fmt::format("({}) {:.30}", i + 1, labels[i]) : labels[i]});
    for (const Index count : scores.confusion[i])
      grid.back().push_back(count == 0 ? "." : std::to_string(count));
  }
  return fmt::format("confusion on the {} rows: true class down, predicted across\n{}", part,
                     aligned(grid));
}

}  // namespace

std::string as_text(const Results& results) {
  std::vector<std::pair<std::string, const Scores*>> parts;
  if (results.fit) parts.emplace_back("train", &results.fit->train);
  if (results.test) parts.emplace_back("test", &*results.test);
  if (parts.empty()) return results.model.describe();
  std::string text = headline(results.model);
  if (results.fit) text += fmt::format("training {}\n", results.fit->summary);
  for (const auto& [fact, value] : results.model.facts())
    text += fmt::format("{}: {}\n", as_words(fact), rounded(value, 7));
  text += "\n" + metric_table(parts);
  const auto& [name, scores] = parts.back();
  if (!scores->confusion.empty())
    text += "\n" + confusion_matrix(name, *scores, results.model.schema().labels());
  return text;
}

}  // namespace weft::cli
