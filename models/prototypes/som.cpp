#include <weft/io/text/grid.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/models/interface/common_settings.hpp>
#include <weft/models/interface/refusals.hpp>
#include <weft/models/prepare/units.hpp>
#include <weft/models/prototypes/clusters.hpp>
#include <weft/models/prototypes/competitive.hpp>
#include <weft/models/prototypes/principal_plane.hpp>
#include <weft/models/prototypes/som.hpp>
#include <weft/models/prototypes/starts.hpp>
#include <weft/models/training/schedule.hpp>
#include <weft/ops/ops.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

/// Units nearer than the root of this are neighbours: 8 on a square grid, and 6 on a hexagonal one.
constexpr double neighbor_bound = 2.5;

/// At this radius a Gaussian's nearest neighbours still pull a little, which keeps the map ordered.
constexpr double last_radius = 0.3;
/// On a sheet, a Mexican hat's brim weighs 5.7 times as much as its crown, and at full strength it
/// drives the units to the edges. So it starts this weak, and fades as the map settles.
constexpr double first_repulsion = 0.1;
constexpr Index max_units = 40'000;

Tensor transposed(const Tensor& matrix) {
  return compile({}, {transpose(Graph().constant(matrix))})()[0];
}

/// [units, 9]: the square of units around each. Off the edge of the map it is the unit itself.
Tensor units_around(const MapGrid& map) {
  std::vector<std::int32_t> around;
  for (Index unit = 0; unit < map.units(); ++unit) {
    for (Index i = 0; i < 9; ++i) {
      const Index row = unit / map.columns + i / 3 - 1;
      const Index column = unit % map.columns + i % 3 - 1;
      const bool is_on_map = row >= 0 && row < map.rows && column >= 0 && column < map.columns;
      around.push_back(static_cast<std::int32_t>(is_on_map ? row * map.columns + column : unit));
    }
  }
  return Tensor::from(around, {map.units(), 9});
}

std::string picture_of(const Tensor& values, const std::function<std::string(double)>& show) {
  Grid cells(values.shape()[0]);
  for (Index i = 0; i < values.size(); ++i)
    cells[i / values.shape()[1]].push_back(show(values.at(i)));
  return aligned(cells, 0);
}

}  // namespace

Som::Som(Options options, DataOptions data)
    : Model(std::move(data), options.seed), options_(std::move(options)) {}

std::vector<Setting> Som::own_settings() {
  return {{"grid", options_.grid, whole_numbers(1, max_units, 'x'), "Rows and columns"},
          {"lattice", options_.lattice, one_of<Lattice>({"square", "hex"}),
           "How the units are laid out"},
          {"neighborhood", options_.neighborhood,
           one_of<Neighborhood>({"gaussian", "bubble", "mexican-hat", "winner"}),
           "How a winner draws its neighbours along"},
          {"fit", options_.fit, one_of<SomFit>({"batch", "online"}),
           "On all rows at once, or row by row"},
          {"init", options_.init, one_of<SomStart>({"pca", "random"}), "The first units"},
          {"epochs", options_.epochs, whole_number(1), "Run this many"},
          learning_rate(options_.rate, 1),
          {"radius", options_.radius, real_number(0.01, max_units),
           "The neighbourhood's first radius"}};
}

MapGrid Som::grid() const {
  if (options_.grid.size() != 2 || options_.grid[0] * options_.grid[1] > max_units) {
    throw SettingError(fmt::format("{} must be rows x columns, such as {}, with at most {} units",
                                   option("grid"), option_spelled("{10, 15}", "10x15"), max_units));
  }
  return {options_.grid[0], options_.grid[1], options_.lattice};
}

Tensor Som::first_prototypes(const Training& training) const {
  const MapGrid map = grid();
  if (options_.init == SomStart::random)
    return choose_centres(training.rows_for_a_start(map.units()), map.units(), CentreStart::random,
                          Random(training.seed));
  // From -2 to 2 deviations, with the first component along the longer side.
  const auto along = [](Index place, Index count) {
    return count > 1 ? 4 * static_cast<float>(place) / static_cast<float>(count - 1) - 2 : 0;
  };
  std::vector<float> coordinates;
  for (Index unit = 0; unit < map.units(); ++unit) {
    const float down = along(unit / map.columns, map.rows);
    const float across = along(unit % map.columns, map.columns);
    coordinates.insert(coordinates.end(), {map.rows > map.columns ? down : across,
                                           map.rows > map.columns ? across : down});
  }
  return on_principal_plane(training.rows_for_a_start(0),
                            Tensor::from(coordinates, {map.units(), 2}));
}

Learned Som::train(const Training& training) const {
  const MapGrid map = grid();
  const bool hat = options_.neighborhood == Neighborhood::mexican_hat;
  const bool online = options_.fit ? options_.fit == SomFit::online : hat;
  if (hat && !online)
    throw SettingError(option_spelled("neighborhood = mexican_hat", "--neighborhood mexican-hat") +
                       " needs " + option("fit", "online"));
  refuse_unused(options_.rate && !online, "rate", option_spelled("fit = batch_map", "--fit batch"));
  refuse_unused(options_.radius && options_.neighborhood == Neighborhood::winner, "radius",
                option("neighborhood", "winner"));
  require_model_size(static_cast<double>(map.units() * training.schema.width()),
                     "ask for a smaller " + option("grid"));

  Graph graph(DType::f32, training.seed);
  const Value x = training.x(graph);
  const Tensor start = first_prototypes(training);
  const Value w =
      online ? graph.parameter("columns", transposed(start)) : graph.parameter("prototypes", start);
  const Value prototypes = online ? transpose(w) : w;

  const Index steps = training.steps(options_.epochs, online ? 1 : 0);
  const Value progress = cast_like(
      step_counter(graph, "step") * (1 / static_cast<double>(std::max<Index>(steps - 1, 1))), x);
  const double first_radius = options_.radius.value_or(
      std::max(1.0, static_cast<double>(std::max(map.rows, map.columns)) / 3));
  const MapRule rule{
      map, options_.neighborhood,
      first_radius * exp(progress * std::min(0.0, std::log(last_radius / first_radius))),
      first_repulsion * pow(1 - progress, 4)};

  // Online there is one row, so its sum is that row.
  const Value rows = online ? sum(x, 0) : x;
  const double rate = options_.rate.value_or(0.1);
  const auto after_all =
      training.data.rows() < map.units() ? &MapRule::after_few_rows : &MapRule::after_batch;
  Value next =
      online ? rule.after_row(w, rows, rate - 0.9 * rate * progress) : (rule.*after_all)(w, rows);
  if (hat) {  // Repulsion alone would push units out without bound.
    const std::vector<Tensor> box =
        compile({x}, {transpose(min(x, 0, true)), transpose(max(x, 0, true))})({training.data.x});
    next = clip(next, graph.constant(box[0]), graph.constant(box[1]));
  }
  const Value loss = mean(min(squared_distance(rows, prototypes), -1));
  Summary summary = training.fit(graph, compile({x, training.y(graph)}, {loss}, {{w, next}}),
                                 {.epochs = options_.epochs, .batch_size = online ? 1 : 0});

  const std::vector<Tensor> last =
      compile({x}, {prototypes, ClusterSums(x, prototypes, winners(x, prototypes)).counts})(
          {training.data.x});
  Learned learned{read_variables(graph), std::move(summary)};
  learned.tensors.insert({{"prototypes", last[0]}, {"hits", last[1]}});
  return learned;
}

Outputs Som::build(const Trained& trained, const Value& x, const Value& /*y*/) const {
  const MapGrid map = grid();
  Outputs outputs = nearest_unit_outputs(
      x, x.graph().constant(trained["prototypes"].reshaped({map.units(), x.shape()[1]})));
  const Value second = argmax(where(one_hot(outputs.prediction, map.units()),
                                    -std::numeric_limits<double>::infinity(), outputs.closeness),
                              1);
  const Value positions = x.graph().constant(map.positions());
  const Value apart =
      sum(square(gather(positions, outputs.prediction) - gather(positions, second)), 1);
  outputs.measures.push_back({"topographic_error", apart > neighbor_bound});
  const Value unit = expand_dims(cast_like(outputs.prediction, x), 1);
  const Value row = floor((unit + 0.5) / map.columns);
  outputs.details.push_back({{"row", "column"}, concatenate({row, unit - row * map.columns}, 1)});
  return outputs;
}

Tensor Som::on_grid(const Tensor& per_unit) const {
  return per_unit.reshaped({grid().rows, grid().columns}).clone();
}

Tensor Som::prototypes() const { return points_in_table_units(trained()["prototypes"], schema()); }

Tensor Som::hits() const { return on_grid(trained()["hits"]); }

Tensor Som::unit_labels() const { return on_grid(trained()["unit_labels"]); }

Tensor Som::component_plane(Index feature) const {
  return on_grid(
      compile({}, {slice(Graph().constant(prototypes()), 1, feature, feature + 1)})()[0]);
}

Tensor Som::u_matrix() const {
  const MapGrid map = grid();
  Graph graph;
  const Value w = graph.constant(trained()["prototypes"]);
  const Value places = graph.constant(map.positions());
  const Value around = graph.constant(units_around(map));
  const Value apart = sum(square(gather(places, around) - expand_dims(places, 1)), 2);
  const Value near = apart > 0 && apart < neighbor_bound;
  const Value distances = sqrt(sum(square(gather(w, around) - expand_dims(w, 1)), 2));
  return on_grid(compile({}, {sum(near * distances, 1) / maximum(sum(near, 1), 1)})()[0]);
}

std::string Som::describe_learned(const Trained& trained) const {
  std::string text = "training rows on each unit\n" + picture_of(hits(), [](double count) {
                       return count == 0 ? "." : rounded(count, 9);
                     });
  text += "\nU-matrix: the mean distance to the neighbours\n" +
          picture_of(u_matrix(), [](double distance) { return fmt::format("{:.2f}", distance); });
  if (!trained.schema.has_labels()) return text;
  return text + "\nlabels\n" + picture_of(unit_labels(), [&](double label) {
           return label < 0
                      ? "."
                      : fmt::format("{:.10}",
                                    trained.schema.labels().at(static_cast<std::size_t>(label)));
         });
}

}  // namespace weft
