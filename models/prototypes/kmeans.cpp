#include <weft/graph/call_site.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/words.hpp>
#include <weft/models/interface/common_settings.hpp>
#include <weft/models/interface/refusals.hpp>
#include <weft/models/interface/restarts.hpp>
#include <weft/models/layers/initializers.hpp>
#include <weft/models/prepare/units.hpp>
#include <weft/models/prototypes/clusters.hpp>
#include <weft/models/prototypes/competitive.hpp>
#include <weft/models/prototypes/kmeans.hpp>
#include <weft/models/prototypes/starts.hpp>
#include <weft/ops/ops.hpp>

#include <algorithm>

namespace weft {
namespace {

/// Picked by sums and maxima alone, so that the rows may be on several ranks. A fixed, slanted
/// direction settles ties.
Value farthest_row(const Value& x, const Value& squared_errors) {
  Random random;
  const Value slant =
      matmul(x, x.graph().constant(init::normal(1)({x.shape()[1]}, random).cast(x.dtype())));
  const Value height = where(equal(squared_errors, max(squared_errors)), slant,
                             -std::numeric_limits<double>::infinity());
  const Value chosen = equal(height, max(height));
  return matmul(transpose(x), chosen) / sum(chosen);
}

}  // namespace

LloydStep::LloydStep(const Traced& x, const Value& centres, const Value& reseeds) {
  const CallSite site(x.place);
  const Value winner = winners(x, centres);
  const Value squared_errors = sum(square(x - gather(centres, winner)), 1);
  const ClusterSums assigned(x, centres, winner);
  loss = mean(squared_errors);
  counts = squeeze(assigned.counts, 1);
  const Value can_reseed =
      equal(min(counts), 0) * (max(squared_errors) > 1e-10 * mean(square(centres)));
  const Value reseeded = can_reseed * expand_dims(one_hot(argmin(counts), centres.shape()[0]), 1);
  updates = {{centres, where(reseeded, farthest_row(x, squared_errors),
                             means_or(assigned.sums, assigned.counts, centres))},
             {reseeds, reseeds + can_reseed}};
}

Outputs nearest_unit_outputs(const Value& x, const Value& prototypes) {
  const Value distances = squared_distance(x, prototypes);
  const Value distance = sqrt(min(distances, 1));
  return {.prediction = argmin(distances, 1),
          .closeness = -distances,
          .measures = {{"quantization_error", distance}},
          .details = {{{"distance"}, expand_dims(distance, 1)}}};
}

KMeans::KMeans(const Options& options, DataOptions data)
    : Model(std::move(data), options.seed), options_(options) {}

std::vector<Setting> KMeans::own_settings() {
  return {{"clusters", options_.clusters, whole_number(1, 100'000), "How many clusters"},
          centre_start_setting(options_.init),
          number_of_restarts(options_.restarts),
          exact_epochs(options_.epochs)};
}

Learned KMeans::train(const Training& training) const {
  require_model_size(
      static_cast<double>(options_.clusters * options_.restarts * training.schema.width()),
      "ask for fewer " + option("clusters"));
  const Index clusters = std::min(options_.clusters, training.data.rows());
  return best_of_restarts(options_.restarts, training, [&](const Training& one) {
    Graph graph(DType::f32, one.seed);
    const Value x = one.x(graph);
    const Value centres = graph.parameter(
        "centres", one.earlier != nullptr ? (*one.earlier)["centres"]
                                          : choose_centres(one.rows_for_a_start(clusters), clusters,
                                                           options_.init, graph.random("centres")));
    const Value reseeds = graph.state("reseeds", Tensor::zeros({}));
    const LloydStep step(x, centres, reseeds);
    Summary summary = one.fit(graph, compile({x, one.y(graph)}, {step.loss}, step.updates),
                              {.epochs = options_.epochs.value_or(300),
                               .batch_size = 0,
                               .tolerance = options_.epochs ? 0 : 1e-5,
                               .steps_are_exact = true});

    const std::vector<Tensor> last =
        compile({x}, {step.loss, step.counts, sum(step.counts > 0)})({one.data.x});
    if (const double moves = graph.read(reseeds).item(); moves > 0) {
      one.notices.push_back(fmt::format("an empty cluster was moved to a far row {}",
                                        counted(static_cast<Index>(moves), "time")));
    }
    if (const auto used = static_cast<Index>(last[2].item()); used < options_.clusters) {
      one.notices.push_back(
          fmt::format("only {} of {} clusters own rows; there may be no more different rows", used,
                      options_.clusters));
    }
    Attempt attempt{read_variables(graph), std::move(summary), -last[0].item()};
    attempt.tensors["hits"] = last[1];
    return attempt;
  });
}

Outputs KMeans::build(const Trained& trained, const Value& x, const Value& /*y*/) const {
  return nearest_unit_outputs(x, x.graph().constant(trained["centres"]));
}

Tensor KMeans::centres() const { return points_in_table_units(trained()["centres"], schema()); }

std::string KMeans::describe_learned(const Trained& trained) const {
  std::vector<std::string> notes;
  for (const std::int32_t hits : trained["hits"].to_vector<std::int32_t>())
    notes.push_back(counted(hits, "row"));
  return "centres, in the table's units\n" + point_table(trained.schema, centres(), notes);
}

}  // namespace weft
