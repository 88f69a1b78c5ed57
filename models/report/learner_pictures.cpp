#include <weft/io/plot/charts.hpp>
#include <weft/models/prototypes/lvq.hpp>
#include <weft/models/prototypes/som.hpp>
#include <weft/models/report/pictures.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace weft {
namespace {

constexpr std::size_t most_bars = 30;

/// The largest of some shares, in percent.
std::string shares_picture(std::string title, std::string axis,
                           const std::vector<std::string>& names,
                           const std::vector<double>& shares) {
  std::vector<std::size_t> order(shares.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return shares[i]; });
  order.resize(std::min(order.size(), most_bars));
  plot::Bars bars{order.size() < shares.size() ? fmt::format("{}: the top {}", title, most_bars)
                                               : std::move(title),
                  std::move(axis)};
  for (const std::size_t i : order) {
    bars.names.push_back(names[i]);
    bars.values.push_back(100 * shares[i]);
  }
  return to_svg(bars);
}

std::vector<std::string> map_pictures(const Som& som) {
  const bool hexagonal = som.grid().lattice == Lattice::hex;
  std::vector<std::string> pictures{
      to_svg(plot::Heatmap{.title = "U-matrix: distance to the neighbours",
                           .values = som.u_matrix(),
                           .hexagonal = hexagonal,
                           .size = 340}),
      to_svg(plot::Heatmap{.title = "Training rows on each unit",
                           .values = som.hits(),
                           .hexagonal = hexagonal,
                           .size = 340})};
  const Schema& schema = som.schema();
  if (schema.has_labels()) {
    plot::Heatmap labels{.title = "The commonest label on each unit",
                         .values = som.unit_labels().cast(DType::f64),
                         .categories = schema.labels(),
                         .hexagonal = hexagonal,
                         .size = 340};
    for (double& label : labels.values.elements<double>()) {
      labels.cell_texts.push_back(label < 0 ? ""
                                            : schema.labels().at(static_cast<std::size_t>(label)));
      if (label < 0) label = std::nan("");
    }
    pictures.push_back(to_svg(labels));
  }
  // The planes together stay under about 12,000 cells.
  const std::vector<Field> features = schema.features();
  for (Index i = 0; i < std::min({std::ssize(features), Index{36}, 12'000 / som.grid().units()});
       ++i) {
    pictures.push_back(to_svg(plot::Heatmap{.title = features[i].name,
                                            .values = som.component_plane(i),
                                            .hexagonal = hexagonal,
                                            .size = 165}));
  }
  return pictures;
}

}  // namespace

std::vector<std::string> learner_pictures(const Model& model) {
  if (const auto* som = dynamic_cast<const Som*>(&model)) return map_pictures(*som);
  std::vector<std::string> names;
  if (const auto* lvq = dynamic_cast<const Lvq*>(&model);
      lvq != nullptr && model.trained().tensors.contains("omega")) {
    for (const Field& feature : model.schema().features()) names.push_back(feature.name);
    return {shares_picture("Relevance of each column", "% of the learned metric", names,
                           lvq->relevances())};
  }
  if (!model.trained().tensors.contains("shares")) return {};
  const std::vector<double> shares = model.trained()["shares"].to_vector<double>();
  const std::string noun = model.schema().task == Task::cluster ? "cluster" : "expert";
  while (names.size() < shares.size()) names.push_back(fmt::format("{} {}", noun, names.size()));
  return {shares_picture("Share of each " + noun, "% of the training rows", names, shares)};
}

}  // namespace weft
