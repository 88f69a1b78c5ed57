#include <weft/graph/memory.hpp>
#include <weft/io/text/grid.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/words.hpp>
#include <weft/models/interface/common_settings.hpp>
#include <weft/models/interface/refusals.hpp>
#include <weft/models/layers/initializers.hpp>
#include <weft/models/prepare/units.hpp>
#include <weft/models/prototypes/clusters.hpp>
#include <weft/models/prototypes/codebook_starts.hpp>
#include <weft/models/prototypes/competitive.hpp>
#include <weft/models/prototypes/lvq.hpp>
#include <weft/models/training/optimizers.hpp>
#include <weft/ops/ops.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

/// With more features than this, GMLVQ's metric has this rank.
constexpr Index max_rank = 128;

Value metric(Graph graph, Index width) {
  if (width > max_rank)
    return graph.parameter("omega", {width, max_rank},
                           init::normal(1 / std::sqrt(double{max_rank})));
  return graph.parameter("omega", compile({}, {identity_matrix(graph, width, DType::f32)})()[0]);
}

Codebook projected(const Codebook& book, const Value& omega) {
  return {matmul(book.w, omega), book.classes, matmul(book.x, omega), book.y};
}

Updates kohonen_rule(const LvqOptions& options, const Codebook& book, Index steps) {
  Graph graph = book.w.graph();
  if (options.rule == LvqRule::olvq1) {
    const double most = options.rate.value_or(0.3);
    return book.olvq1(graph.state("rates", Tensor::full(book.classes.shape(), most)), most);
  }
  const double first = options.rate.value_or(0.03);
  const Value rate =
      cast_like(first - first / static_cast<double>(steps) * step_counter(graph, "step"), book.w);
  if (options.rule == LvqRule::lvq1) return book.lvq1(rate);
  return book.lvq3(rate, 0.3, options.rule == LvqRule::lvq3 ? 0.1 : 0);
}

/// Prototypes that win no row, although another of their class does.
Value idle_prototypes(const Codebook& book, Index classes) {
  const Value wins = squeeze(ClusterSums(book.x, book.w, winners(book.x, book.w)).counts, 1);
  const Value class_wins =
      scatter_add(broadcast_to(wins.graph().constant(0), {classes}), book.classes, wins);
  return equal(wins, 0) * (gather(class_wins, book.classes) > 0);
}

}  // namespace

Lvq::Lvq(const Options& options, DataOptions data)
    : Model(std::move(data), options.seed), options_(options) {}

void Lvq::start_from(const Model& map) {
  if (map.kind() != "som")
    throw SettingError(
        fmt::format("an LVQ can start from a som, but not from a model of kind {}", map.kind()));
  map_ = map.trained();
}

std::vector<Setting> Lvq::own_settings() {
  return {
      {"prototypes", options_.prototypes, whole_number(1, 10'000), "For each class"},
      {"rule", options_.rule, one_of<LvqRule>({"lvq1", "olvq1", "lvq2.1", "lvq3", "glvq", "gmlvq"}),
       "How the prototypes move"},
      exact_epochs(options_.epochs),
      learning_rate(options_.rate, 0.99),
      rows_in_a_step(options_.batch)};
}

Learned Lvq::train(const Training& training) const {
  const bool by_gradient = options_.rule == LvqRule::glvq || options_.rule == LvqRule::gmlvq;
  refuse_unused(options_.batch && !by_gradient, "batch", "this " + option("rule"));
  const Dataset start = [&] {
    if (training.earlier != nullptr)
      return Dataset{(*training.earlier)["prototypes"], (*training.earlier)["classes"]};
    return map_ ? labelled_units(training, *map_) : centres_by_class(training, options_.prototypes);
  }();
  Graph graph(DType::f32, training.seed);
  const std::vector<Value> inputs{training.x(graph), training.y(graph)};
  Codebook book{graph.parameter("prototypes", start.x), graph.state("classes", start.y), inputs[0],
                inputs[1]};
  if (options_.rule == LvqRule::gmlvq)
    book = projected(book, metric(graph, training.schema.width()));

  const Index batch_size = by_gradient ? options_.batch.value_or(64) : 1;
  const Index usual = options_.rule == LvqRule::lvq2_1 ? 5 : 20;
  const Index epochs = options_.epochs.value_or(
      by_gradient ? std::max<Index>(30, divide_up(2000, training.steps(1, batch_size))) : usual);
  const Index steps = training.steps(epochs, batch_size);
  const Value loss =
      by_gradient ? mean(book.glvq_loss()) : mean(where(equal(book.predictions(), book.y), 0, 1));
  const Updates updates =
      by_gradient
          ? Adam{.rate = options_.rate.value_or(0.01), .schedule = cosine_decay(steps)}.minimize(
                loss)
          : kohonen_rule(options_, book, steps);
  Summary summary = training.fit(graph, compile(inputs, {loss}, updates),
                                 {.epochs = epochs, .batch_size = batch_size});

  Learned learned{read_variables(graph), std::move(summary)};
  const Tensor dropped =
      compile({inputs[0]}, {idle_prototypes(book, training.schema.outputs())})({training.data.x})[0]
          .cast(DType::i32);
  if (const Index count = std::ranges::count(dropped.elements<std::int32_t>(), 1); count > 0) {
    training.notices.push_back(fmt::format("dropped {} of {} for winning no row", count,
                                           counted(dropped.size(), "prototype")));
  }
  learned.tensors["dropped"] = dropped;
  return learned;
}

Outputs Lvq::build(const Trained& trained, const Value& x, const Value& y) const {
  Graph graph = x.graph();
  Codebook book{graph.constant(trained["prototypes"]), graph.constant(trained.labels("classes")), x,
                y};
  if (options_.rule == LvqRule::gmlvq) book = projected(book, graph.constant(trained["omega"]));
  const Value distances =
      where(graph.constant(trained["dropped"]), std::numeric_limits<double>::infinity(),
            squared_distance(book.x, book.w));
  const Value winner = argmin(distances, 1);
  return {.prediction = gather(book.classes, winner),
          .details = {{{"prototype", "distance"},
                       stack({cast_like(winner, x), sqrt(min(distances, 1))}, 1)}}};
}

Tensor Lvq::prototypes() const { return points_in_table_units(trained()["prototypes"], schema()); }

/// A constant column has no effect, whatever its row of omega is.
std::vector<double> Lvq::relevances() const {
  std::vector<double> varies;
  for (const Field& feature : schema().features()) varies.push_back(feature.factor == 0 ? 0 : 1);
  Graph graph(DType::f64);
  Value weights = graph.constant(Tensor::from(varies, {varies.size()}));
  if (options_.rule == LvqRule::gmlvq)
    weights = weights * sum(square(graph.constant(trained()["omega"].cast(DType::f64))), 1);
  return compile({}, {weights / maximum(sum(weights), 1e-300)})()[0].to_vector<double>();
}

std::string Lvq::describe_learned(const Trained& trained) const {
  std::vector<std::string> notes;
  for (const std::int32_t label : classes()) {
    notes.push_back(trained.schema.labels().at(label) +
                    (trained["dropped"].at(std::ssize(notes)) != 0 ? " (dropped)" : ""));
  }
  std::string text =
      "prototypes, in the table's units\n" + point_table(trained.schema, prototypes(), notes);
  if (options_.rule != LvqRule::gmlvq)
    return text + fmt::format("\nEvery scaled feature counts the same; {} learns which matter.\n",
                              option("rule", "gmlvq"));
  const std::vector<double> weights = relevances();
  Grid grid;
  for (const Field& feature : trained.schema.features())
    grid.push_back({feature.name, fmt::format("{:.1f}%", 100 * weights[grid.size()])});
  return text + "\nrelevance of each feature\n" + aligned(grid);
}

}  // namespace weft
