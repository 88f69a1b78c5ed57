#include <weft/io/plot/charts.hpp>
#include <weft/models/report/pictures.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace weft {
namespace {

using plot::Trace;

std::vector<double> counting_from(std::size_t first, std::size_t count) {
  std::vector<double> numbers(count);
  std::iota(numbers.begin(), numbers.end(), static_cast<double>(first));
  return numbers;
}

}  // namespace

std::string learning_curve(const Model& model) {
  const std::vector<double>& history = model.trained().summary.history;
  if (history.size() < 2) return "";
  const bool is_mixture = model.facts().contains("bic");
  return to_svg(plot::Chart{"Learning curve",
                            is_mixture ? "cycle" : "epoch",
                            is_mixture ? "penalised log-likelihood" : "mean training loss",
                            {{.x = counting_from(1, history.size()), .y = history}}});
}

std::string confusion_picture(const Scores& scores, const std::vector<std::string>& labels) {
  const auto& confusion = scores.confusion;
  if (confusion.empty()) return "";
  const auto rows_of = [&](std::size_t label) {
    return std::accumulate(confusion[label].begin(), confusion[label].end(), Index{0});
  };
  std::vector<std::size_t> shown(labels.size());
  std::iota(shown.begin(), shown.end(), std::size_t{0});
  std::ranges::stable_sort(
      shown, {}, [&](std::size_t label) { return confusion[label][label] - rows_of(label); });
  shown.resize(std::min<std::size_t>(shown.size(), 40));
  std::ranges::sort(shown);

  plot::Heatmap map{.title = shown.size() < labels.size()
                                 ? "Confusion of the 40 classes with most mistakes"
                                 : "Confusion matrix",
                    .row_label = "true class",
                    .column_label = "predicted class; shaded by % of the true class",
                    .size = std::max(340.0, 23.0 * static_cast<double>(shown.size()))};
  std::vector<double> shares;
  for (const std::size_t truth : shown) {
    map.row_names.push_back(labels[truth]);
    for (const std::size_t guess : shown) {
      const Index count = confusion[truth][guess];
      shares.push_back(100.0 * static_cast<double>(count) / static_cast<double>(rows_of(truth)));
      map.cell_texts.push_back(count == 0 ? "" : std::to_string(count));
    }
  }
  map.column_names = map.row_names;
  if (shown.size() < 5) map.column_label = "predicted class";
  map.values = Tensor::from(shares, {shown.size(), shown.size()});
  return to_svg(map);
}

std::string comparison_picture(const Comparison& comparison) {
  const bool classes = comparison.task == Task::classify;
  const double unit = classes ? 100 : 1;
  plot::Bars bars{"Cross-validation, with the spread over folds",
                  classes ? "accuracy, %" : "RMSE; lower is better"};
  for (const Standing& standing : comparison.standings) {
    if (!standing.failure.empty()) continue;
    bars.names.push_back(standing.candidate.name());
    bars.values.push_back(unit * standing.mean);
    bars.spreads.push_back(unit * standing.deviation);
  }
  bars.names.emplace_back("baseline");
  bars.values.push_back(unit * comparison.baseline);
  return to_svg(bars);
}

std::string forecast_picture(const Forecast& forecast) {
  const std::vector<double>& values = forecast.series.values;
  const std::size_t held = forecast.held_out.size();
  // Enough of the past to see its pattern, and not so much that the forecast vanishes.
  const std::size_t shown =
      std::min(values.size(), std::max<std::size_t>(120, 4 * (held + forecast.ahead.size())));
  plot::Chart chart{"The series and its forecast",
                    "position in the series",
                    forecast.series.name,
                    {{"actual",
                      counting_from(values.size() - shown + 1, shown),
                      {values.end() - static_cast<Index>(shown), values.end()}}}};
  if (forecast.forecaster.window() == Window::signs) {
    std::vector<Trace> calls{{"called right", {}, {}, Trace::Style::points, 2},
                             {"called wrong", {}, {}, Trace::Style::points, 5}};
    for (std::size_t i = values.size() - held; i < values.size(); ++i) {
      const double change = values[i] - values[i - 1];
      const double call = forecast.held_out[i + held - values.size()];
      Trace& trace = calls[call * change > 0 || call == change ? 0 : 1];
      trace.x.push_back(static_cast<double>(i + 1));
      trace.y.push_back(values[i]);
    }
    if (held > 0) chart.traces.insert(chart.traces.end(), calls.begin(), calls.end());
    return to_svg(chart);
  }
  if (held > 0)
    chart.traces.push_back({"one step ahead", counting_from(values.size() - held + 1, held),
                            forecast.held_out, Trace::Style::line, 1});
  Trace ahead{"forecast", counting_from(values.size(), forecast.ahead.size() + 1), forecast.ahead,
              Trace::Style::dashed, 5};
  ahead.y.insert(ahead.y.begin(), values.back());
  if (!forecast.ahead.empty()) chart.traces.push_back(std::move(ahead));
  return to_svg(chart);
}

}  // namespace weft
