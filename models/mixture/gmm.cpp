#include <weft/io/text/grid.hpp>
#include <weft/models/interface/common_settings.hpp>
#include <weft/models/layers/initializers.hpp>
#include <weft/models/mixture/components.hpp>
#include <weft/models/mixture/em.hpp>
#include <weft/models/mixture/gmm.hpp>
#include <weft/models/mixture/input_noise.hpp>
#include <weft/models/prepare/units.hpp>
#include <weft/models/prototypes/starts.hpp>
#include <weft/ops/ops.hpp>

#include <cmath>
#include <numbers>

namespace weft {
namespace {

/// Each Gaussian is its mean and a root R of its precision, so that (x - mean) R is standard
/// normal. Any R will do, which keeps extrapolation safe.
struct Gaussians {
  Gaussians(const Value& inputs, Index clusters, bool has_full_covariance)
      : full(has_full_covariance),
        count(clusters),
        width(inputs.shape()[1]),
        x(cast(inputs, DType::f64)),
        logits(typed_parameter(x, "logits", {count}, init::zeros())),
        means(typed_parameter(x, "means", {count, width}, init::zeros())),
        roots(typed_parameter(x, "precision_roots",
                              full ? Shape{count, width, width} : Shape{count, width},
                              init::zeros())),
        offsets(expand_dims(x, 1) - means) {}

  /// [batch, clusters, features].
  [[nodiscard]] Value whitened() const {
    if (!full) return offsets * roots;
    const Value transformed = matmul(x, reshape(swap_axes(roots, 0, 1), {width, -1}));
    return reshape(transformed, {batch, count, width}) -
           squeeze(matmul(expand_dims(means, 1), roots), 1);
  }

  [[nodiscard]] Value log_densities() const {
    const Value log_volume = full ? logdet(roots) : sum(log(abs(roots)), 1);
    return -0.5 * sum(square(whitened()), 2) +
           (log_volume - 0.5 * static_cast<double>(width) * std::log(2 * std::numbers::pi));
  }

  /// What noise of variance `floors` would cost each row. With it, covariance + mean floors is the
  /// exact maximum of the M-step.
  [[nodiscard]] Value cost_of_noise(const Value& floors) const {
    return 0.5 * matmul(floors, transpose(full ? sum(square(roots), 2) : square(roots)));
  }

  [[nodiscard]] Value roots_of(const Value& covariances, const Value& floors) const {
    if (!full) return 1 / sqrt(covariances + floors);
    const Value unit = broadcast_to(identity_matrix(x.graph(), width, x.dtype()), roots.shape());
    return swap_axes(solve(cholesky(covariances + unit * expand_dims(floors, -2)), unit), 1, 2);
  }

  [[nodiscard]] std::vector<Updates> m_step(const Value& h, const Value& floors) const {
    const Value owned = expand_dims(sum(h, 0), 1);
    const Value alive = owned > 1e-12;
    const Value weighted = expand_dims(h, 2) * offsets;
    Value scatter = sum(weighted * offsets, 0);
    if (full) {
      // sum h (x - m)(x - m)^T, as sum h (x - m) x^T less a rank-one term.
      const Value raw =
          reshape(matmul(transpose(reshape(weighted, {batch, -1})), x), roots.shape());
      scatter = raw - expand_dims(sum(weighted, 0), 2) * expand_dims(means, 1);
    }
    // Adding !alive keeps the covariance of a cluster without rows positive definite.
    const Value mean_floors =
        floors.rank() == 1 ? floors : matmul(transpose(h), floors) / maximum(owned, 1e-12) + !alive;
    const Value each = full ? expand_dims(owned, 2) : owned;
    return {{{logits, log(maximum(squeeze(owned, 1) / row_count(h), 1e-300))},
             {means, where(alive, matmul(transpose(h), x) / owned, means)}},
            {{roots, where(each > 1e-12, roots_of(keep(scatter / each, each > 1e-12), mean_floors),
                           roots)}}};
  }

  bool full;
  Index count;
  Index width;
  Value x;
  Value logits;
  Value means;
  Value roots;
  Value offsets;
};

}  // namespace

Gmm::Gmm(const Options& options, DataOptions data)
    : Model(std::move(data), options.seed), options_(options) {}

std::vector<Setting> Gmm::own_settings() {
  return {{"clusters", options_.clusters, whole_number(1, 4096), "How many clusters"},
          {"covariance", options_.covariance, one_of<Covariance>({"full", "diagonal"}),
           "The shape of a cluster (full up to 64 features)"},
          centre_start_setting(options_.init),
          number_of_restarts(options_.restarts),
          exact_epochs(options_.epochs)};
}

bool Gmm::is_full(const Schema& columns) const {
  return options_.covariance ? options_.covariance == Covariance::full : columns.width() <= 64;
}

Learned Gmm::train(const Training& training) const {
  const Tensor spreads = column_variances(training.data.x, training.data.shard);
  const InputNoise noise(training, spreads);
  Learned learned = best_of_restarts(options_.restarts, training, [&](const Training& one) {
    Graph graph(DType::f64, one.seed);
    const std::vector<Value> inputs{one.x(graph), one.y(graph)};
    const Gaussians gaussians(inputs[0], options_.clusters, is_full(one.schema));
    const Value floors = noise.variances(inputs[0]);
    // They start narrow, so that the first E-step is close to a step of k-means.
    const Value narrow =
        gaussians.roots_of(zeros_like(gaussians.roots), 0.1 * graph.constant(spreads));
    const Tensor centres =
        choose_centres(one.rows_for_a_start(options_.clusters), options_.clusters, options_.init,
                       graph.random("centres"));
    compile(
        {}, {},
        {{gaussians.means, graph.constant(centres.cast(DType::f64))}, {gaussians.roots, narrow}})();

    const Em em(inputs,
                {gaussians.log_densities() - gaussians.cost_of_noise(floors), gaussians.logits},
                {.closed_form = [&](const Value& h) { return gaussians.m_step(h, floors); }});
    Summary summary = em.fit({one.data.x, one.data.y}, {.cycles = options_.epochs.value_or(300),
                                                        .tolerance = options_.epochs ? 0 : 1e-3,
                                                        .on_epoch = one.control.on_epoch,
                                                        .interrupt = one.control.interrupt,
                                                        .resume = one.resume(graph)});
    Attempt attempt = conclude(one, inputs, {gaussians.log_densities(), gaussians.logits},
                               std::move(summary), "cluster");
    // The bare likelihood would favour the very collapse that the floors are there to prevent.
    if (attempt.summary.epochs() > 0) attempt.merit = attempt.summary.loss();
    return attempt;
  });
  const double shift =
      static_cast<double>(training.data.rows()) * log_jacobian(training.schema.inputs);
  for (double& objective : learned.summary.history) objective += shift;
  return learned;
}

Outputs Gmm::build(const Trained& trained, const Value& x, const Value& /*y*/) const {
  const Gaussians gaussians(x, options_.clusters, is_full(trained.schema));
  write_variables(x.graph(), trained.tensors);
  const Value dropped = x.graph().constant(trained["dropped"]);
  const Mixture mixture{keep(gaussians.log_densities(), 1 - dropped),
                        where(dropped, -1e300, gaussians.logits)};
  return {.prediction = argmax(mixture.log_joint(), 1),
          .closeness = mixture.log_joint(),
          .measures = {{"log_likelihood",
                        mixture.log_likelihood() + log_jacobian(trained.schema.inputs), true}},
          .details = {{numbered("posterior_", options_.clusters), mixture.posterior()}}};
}

Tensor Gmm::means() const { return points_in_table_units(trained()["means"], schema()); }

std::map<std::string, double> Gmm::facts() const {
  double clusters = 0;
  for (const double dropped : trained()["dropped"].to_vector<double>()) clusters += 1 - dropped;
  const auto width = static_cast<double>(schema().width());
  const double each = 1 + width + (is_full(schema()) ? width * (width + 1) / 2 : width);
  return {{"bic", bic(trained(), clusters * each - 1, log_jacobian(schema().inputs))}};
}

std::string Gmm::describe_learned(const Trained& trained) const {
  std::vector<std::string> notes;
  for (Index i = 0; i < options_.clusters; ++i) {
    notes.push_back(trained["dropped"].at(i) != 0
                        ? "dropped"
                        : fmt::format("{:.1f}%", 100 * trained["shares"].at(i)));
  }
  return fmt::format("BIC {}\n\nshares of the rows, and means in the table's units\n{}",
                     rounded(facts()["bic"], 7), point_table(trained.schema, means(), notes));
}

}  // namespace weft
