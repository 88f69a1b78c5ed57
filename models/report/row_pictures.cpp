#include <weft/io/plot/axis.hpp>
#include <weft/io/plot/charts.hpp>
#include <weft/models/prepare/fields.hpp>
#include <weft/models/prototypes/principal_plane.hpp>
#include <weft/models/report/pictures.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace weft {
namespace {

using plot::Trace;
using Categories = std::vector<std::int32_t>;

constexpr Index most_rows = 1500;
constexpr Index region_cells = 140;

std::vector<double> numbers_in(const Table& table, const std::string& name) {
  return {table[name].numbers().begin(), table[name].numbers().end()};
}

bool has_numeric_inputs(const Schema& schema, std::size_t count) {
  return schema.inputs.size() == count &&
         std::ranges::none_of(schema.inputs, &Field::is_categorical);
}

/// A trace for each category that has points. Those of -1 are left out.
std::vector<Trace> scatter(const std::vector<double>& x, const std::vector<double>& y,
                           const Categories& categories, const std::vector<std::string>& names) {
  std::vector<Trace> traces;
  for (const std::string& name : names)
    traces.push_back({name, {}, {}, Trace::Style::points, traces.size()});
  for (std::size_t row = 0; row < x.size(); ++row) {
    if (categories[row] < 0) continue;
    traces.at(categories[row]).x.push_back(x[row]);
    traces[categories[row]].y.push_back(y[row]);
  }
  std::erase_if(traces, [](const Trace& trace) { return trace.x.empty(); });
  return traces;
}

Categories labels_in(const Column& column, const Field& field) {
  const Column text = column.as_text();
  const Categories matches = match_levels(field, text);
  Categories labels(text.codes().begin(), text.codes().end());
  for (std::int32_t& label : labels) label = label < 0 ? -1 : matches[label];
  return labels;
}

/// The plane of the two inputs, shaded by `classify`, with the rows on it by their `categories`.
plot::Chart over_two_inputs(const Schema& schema, const Table& rows, const Categories& categories,
                            const std::vector<std::string>& names,
                            const std::function<Categories(const Table&)>& classify) {
  plot::Chart chart{.x_label = schema.inputs[0].name, .y_label = schema.inputs[1].name};
  const std::array points{numbers_in(rows, chart.x_label), numbers_in(rows, chart.y_label)};
  std::array<plot::Range, 2> ranges;
  std::array<std::vector<double>, 2> grid;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    plot::Range& range = ranges.at(axis);
    range.include(schema.inputs[axis].mean);
    for (const double value : points.at(axis)) range.include(value);
    const double room = range.high > range.low ? 0.05 * (range.high - range.low) : 1;
    range = {range.low - room, range.high + room};
    for (Index i = 0; i < region_cells * region_cells; ++i) {
      const Index cell = axis == 0 ? i % region_cells : region_cells - 1 - i / region_cells;
      grid.at(axis).push_back(
          std::lerp(range.low, range.high, (static_cast<double>(cell) + 0.5) / region_cells));
    }
  }
  const Categories cells = classify(
      {{Column::of_numbers(chart.x_label, grid[0]), Column::of_numbers(chart.y_label, grid[1])}});
  chart.regions = {Tensor::from(cells, {region_cells, region_cells}),
                   ranges[0].low,
                   ranges[0].high,
                   ranges[1].low,
                   ranges[1].high,
                   names};
  chart.traces = scatter(points[0], points[1], categories, names);
  return chart;
}

Categories leading_experts(const Model& model, const Table& rows) {
  const Table details = model.predict(rows, true);
  Categories leaders(rows.rows());
  std::vector<double> best(rows.rows());
  for (std::int32_t expert = 0; expert < model.trained()["shares"].size(); ++expert) {
    const std::span<const double> weights = details[fmt::format("gate_{}", expert)].numbers();
    for (std::size_t row = 0; row < best.size(); ++row) {
      if (weights[row] > best[row]) leaders[row] = expert;
      best[row] = std::max(best[row], weights[row]);
    }
  }
  return leaders;
}

std::vector<std::string> names_like(std::string_view noun, Index count) {
  std::vector<std::string> names(count);
  for (Index i = 0; i < count; ++i) names[i] = fmt::format("{} {}", noun, i);
  return names;
}

}  // namespace

Table sample_for_pictures(const Table& table) {
  if (table.rows() <= most_rows) return {table.columns, table.source};
  Random random;
  std::vector<Index> rows(most_rows);
  for (Index i = 0; i < most_rows; ++i)
    rows[i] = (i * table.rows() + random.below(table.rows())) / most_rows;
  return table.select(rows);
}

std::vector<std::string> predicted_against_actual(const Model& model, const Table& rows) {
  const Schema& schema = model.schema();
  if (schema.task != Task::regress) return {};
  const Table sample = sample_for_pictures(rows);
  const Table predictions = model.predict(sample);
  std::vector<std::string> pictures;
  for (std::size_t i = 0; i < std::min<std::size_t>(schema.targets.size(), 6); ++i) {
    const std::string& name = schema.targets[i].name;
    const Trace points{"rows", numbers_in(sample, name),
                       numbers_in(predictions, predictions.columns[i].name()),
                       Trace::Style::points};
    plot::Range range;
    for (const double value : points.x) range.include(value);
    const Trace perfect{
        "perfect", {range.low, range.high}, {range.low, range.high}, Trace::Style::dashed, 6};
    pictures.push_back(to_svg(
        plot::Chart{"Predicted against actual", "actual " + name, "predicted", {points, perfect}}));
  }
  return pictures;
}

std::string decision_regions(const Model& model, const Table& rows) {
  const Schema& schema = model.schema();
  if (schema.task == Task::regress || !has_numeric_inputs(schema, 2)) return "";
  const Table sample = sample_for_pictures(rows);
  const bool labelled = schema.has_labels() && sample.find(schema.targets[0].name) != nullptr;
  const auto classify = [&](const Table& table) {
    const Table predictions = model.predict(table);
    if (labelled)
      return labels_in(predictions[schema.task == Task::cluster ? "label" : "prediction"],
                       schema.targets[0]);
    const std::vector<double> units = numbers_in(predictions, "prediction");
    return Tensor::from(units, {units.size()}).to_vector<std::int32_t>();
  };
  if (!labelled && schema.task == Task::classify) return "";
  const Categories categories =
      labelled ? labels_in(sample[schema.targets[0].name], schema.targets[0]) : classify(sample);
  const std::vector<std::string> names =
      labelled ? schema.labels() : names_like("unit", std::ranges::max(categories) + 1);
  plot::Chart chart = over_two_inputs(schema, sample, categories, names, classify);
  chart.title =
      labelled ? "Decision regions, and rows by their true class" : "The region of each unit";
  return to_svg(chart);
}

std::string expert_regions(const Model& model, const Table& rows) {
  if (model.kind() != "moe") return "";
  const Schema& schema = model.schema();
  const Table sample = sample_for_pictures(rows);
  const std::vector<std::string> names = names_like("expert", model.trained()["shares"].size());
  const Categories leaders = leading_experts(model, sample);
  plot::Chart chart;
  if (has_numeric_inputs(schema, 2)) {
    chart = over_two_inputs(schema, sample, leaders, names,
                            [&](const Table& grid) { return leading_experts(model, grid); });
  } else if (has_numeric_inputs(schema, 1) && schema.task == Task::regress) {
    chart = {.x_label = schema.inputs[0].name, .y_label = schema.targets[0].name};
    chart.traces = scatter(numbers_in(sample, chart.x_label), numbers_in(sample, chart.y_label),
                           leaders, names);
  } else {
    Notices unheard;
    const Table plane =
        to_table(principal_scores(encode(schema, sample, Targets::unused, unheard).x));
    chart = {.x_label = "first principal component", .y_label = "second principal component"};
    chart.traces = scatter(numbers_in(plane, "x1"), numbers_in(plane, "x2"), leaders, names);
  }
  chart.title = "The expert that the gate prefers";
  return to_svg(chart);
}

}  // namespace weft
