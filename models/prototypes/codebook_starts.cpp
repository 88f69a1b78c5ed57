#include <weft/graph/run/parallel.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/models/prepare/strata.hpp>
#include <weft/models/prepare/units.hpp>
#include <weft/models/prototypes/codebook_starts.hpp>
#include <weft/models/prototypes/competitive.hpp>
#include <weft/models/prototypes/kmeans.hpp>
#include <weft/models/prototypes/starts.hpp>
#include <weft/ops/ops.hpp>

#include <algorithm>

namespace weft {
namespace {

/// A start needs no more of a class's rows than this for each centre.
constexpr Index rows_per_centre = 200;

std::vector<std::int32_t> positions_of_nonzero(const Tensor& tensor) {
  std::vector<std::int32_t> positions;
  for (std::int32_t i = 0; i < tensor.size(); ++i) {
    if (tensor.at(i) != 0) positions.push_back(i);
  }
  return positions;
}

Tensor centres_of(const Tensor& rows, Index count, const Random& random) {
  Graph graph;
  const Value x = graph.input("x", rows.shape().with(0, batch));
  const Value centres = graph.parameter(
      "centres", choose_centres(rows, count, CentreStart::kmeans_plus_plus, random));
  const LloydStep step(x, centres, graph.state("reseeds", Tensor::zeros({})));
  // Each class has a program of its own, which runs too briefly to repay generating code.
  const Program program =
      compile({x}, {step.counts, centres}, step.updates, {.generate_code = false});
  Runner runner = program.bind({rows});
  for (int iteration = 0; iteration < 15; ++iteration) runner.run();
  return select_rows(runner.outputs()[1], positions_of_nonzero(runner.outputs()[0]));
}

Dataset gather_classes(const std::vector<Tensor>& by_class, Index width) {
  std::vector<float> points;
  std::vector<std::int32_t> classes;
  for (std::int32_t label = 0; label < std::ssize(by_class); ++label) {
    std::ranges::copy(by_class[label].elements<float>(), std::back_inserter(points));
    classes.resize(points.size() / width, label);
  }
  return {Tensor::from(points, {classes.size(), width}), Tensor::from(classes, {classes.size()})};
}

std::vector<Tensor> centres_in_each_class(const Training& training, Index per_class) {
  const std::vector<std::vector<std::int32_t>> members =
      rows_by_class(training.data.y, training.schema.outputs());
  std::vector<Tensor> centres(members.size());
  parallel_for_uneven(static_cast<int>(members.size()), [&](int label) {
    Random random = Random(training.seed).split(label);
    std::vector<std::int32_t> rows = members[label];
    random.shuffle(rows);
    rows.resize(std::min(std::ssize(rows), rows_per_centre * per_class));
    if (!rows.empty())
      centres[label] = centres_of(select_rows(training.data.x, rows),
                                  std::min(per_class, std::ssize(rows)), random);
  });
  return centres;
}

}  // namespace

Dataset centres_by_class(const Training& training, Index per_class) {
  return gather_classes(centres_in_each_class(training, per_class), training.schema.width());
}

Dataset labelled_units(const Training& training, const Trained& map) {
  const std::vector<Field> features = training.schema.features();
  if (!std::ranges::equal(features, map.schema.features(), {}, &Field::name, &Field::name)) {
    fail("the map was trained on other columns; give it the same table and {}",
         option("DataOptions::target"));
  }
  Tensor units = points_in_table_units(map["prototypes"], map.schema);
  std::size_t position = 0;
  for (double& element : units.elements<double>())
    element = features[position++ % features.size()].scaled(element);
  units = units.cast(DType::f32);

  Graph graph;
  const Value x = training.x(graph);
  const Value y = training.y(graph);
  const Index classes = training.schema.outputs();
  const Value votes = scatter_add(broadcast_to(graph.constant(0), {units.shape()[0], classes}),
                                  winners(x, graph.constant(units)), one_hot(y, classes));
  const Tensor labels = compile(
      {x, y}, {where(max(votes, 1), argmax(votes, 1), -1)})({training.data.x, training.data.y})[0];

  std::vector<Tensor> by_class = centres_in_each_class(training, 1);
  const std::vector<std::vector<std::int32_t>> members = rows_by_class(labels, classes);
  for (Index label = 0; label < classes; ++label) {
    if (!members[label].empty()) by_class[label] = select_rows(units, members[label]);
  }
  return gather_classes(by_class, training.schema.width());
}

}  // namespace weft
