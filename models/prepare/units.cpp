#include <weft/io/text/grid.hpp>
#include <weft/models/prepare/units.hpp>

namespace weft {

LinearFunction in_table_units(LinearFunction scaled, const Schema& schema, const Field& target) {
  const std::vector<Field> features = schema.features();
  for (std::size_t i = 0; i < features.size(); ++i) {
    scaled.slopes.at(i) *= features[i].factor;
    scaled.intercept -= scaled.slopes[i] * features[i].centre;
    scaled.slopes[i] = target.factor == 0 ? 0 : scaled.slopes[i] / target.factor;
  }
  scaled.intercept = target.unscaled(scaled.intercept);
  return scaled;
}

LinearFunction column_of(const Tensor& weights, const Tensor& biases, Index output) {
  LinearFunction function{{}, biases.at(output)};
  for (Index i = output; i < weights.size(); i += biases.size())
    function.slopes.push_back(weights.at(i));
  return function;
}

std::string coefficient_table(const Schema& schema, const std::vector<std::string>& titles,
                              const std::vector<LinearFunction>& functions) {
  Grid grid{{""}, {"(intercept)"}};
  for (const Field& feature : schema.features()) grid.push_back({feature.name});
  for (std::size_t i = 0; i < functions.size(); ++i) {
    grid[0].push_back(titles.at(i));
    grid[1].push_back(rounded(functions[i].intercept));
    for (std::size_t j = 0; j < functions[i].slopes.size(); ++j)
      grid.at(j + 2).push_back(rounded(functions[i].slopes[j]));
  }
  return aligned(grid);
}

Tensor points_in_table_units(const Tensor& points, const Schema& schema) {
  const std::vector<Field> features = schema.features();
  Tensor result = points.cast(DType::f64);
  std::size_t position = 0;
  for (double& element : result.elements<double>())
    element = features[position++ % features.size()].unscaled(element);
  return result;
}

std::string point_table(const Schema& schema, const Tensor& points,
                        const std::vector<std::string>& notes) {
  Grid grid{{"", ""}};
  for (const Field& feature : schema.features()) grid[0].push_back(feature.name);
  for (Index i = 0; i < std::ssize(notes); ++i) {
    grid.push_back({std::to_string(i), notes[i]});
    for (const double element : points.rows(i, i + 1).to_vector<double>())
      grid.back().push_back(rounded(element));
  }
  return aligned(grid, 2);
}

}  // namespace weft
