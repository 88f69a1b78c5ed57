#include <weft/graph/run/parallel.hpp>
#include <weft/io/text/words.hpp>
#include <weft/models/selection/compare.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <numeric>

namespace weft {
namespace {

/// With more cells than this, one fit keeps the threads busy, and several would multiply memory.
constexpr Index many_cells = 5'000'000;

std::vector<Candidate> usual_candidates(Task task, Index rows) {
  std::vector<Candidate> candidates{{"linear"},
                                    {"mlp", {{"hidden", "32"}}},
                                    {"mlp"},
                                    {"mlp", {{"hidden", "64,64"}, {"activation", "tanh"}}},
                                    {"moe", {{"restarts", "1"}}}};
  if (task == Task::regress) return candidates;
  candidates.insert(candidates.end(), {{"lvq"}, {"perceptron"}});
  // An SVM's time grows with the square of the rows.
  if (rows <= 50'000) candidates.insert(candidates.end(), {{"svm"}, {"svm", {{"cost", "10"}}}});
  return candidates;
}

struct FoldResult {
  Scores scores{};
  double seconds = 0;
  std::string failure{};
};

Standing summarize(const Candidate& candidate, std::span<const FoldResult> folds,
                   const std::string& metric) {
  Standing standing{candidate};
  const auto count = static_cast<double>(folds.size());
  for (const FoldResult& fold : folds) {
    if (!fold.failure.empty()) return {.candidate = candidate, .failure = fold.failure};
    standing.mean += fold.scores[metric] / count;
    standing.seconds += fold.seconds / count;
    if (const auto balanced = fold.scores.find("balanced_accuracy"))
      standing.balanced_accuracy = standing.balanced_accuracy.value_or(0) + *balanced / count;
  }
  for (const FoldResult& fold : folds)
    standing.deviation += std::pow(fold.scores[metric] - standing.mean, 2) / (count - 1);
  standing.deviation = std::sqrt(standing.deviation);
  return standing;
}

/// The rows that have a target, and the first target of each as a number.
std::pair<std::vector<Index>, std::vector<double>> labelled_rows(const Table& table,
                                                                 const Schema& schema) {
  std::vector<Index> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  for (const Field& field : schema.targets)
    std::erase_if(rows, [column = table[field.name]](Index row) { return column.is_missing(row); });
  const Column target = table[schema.targets[0].name].select(rows);
  if (target.kind() == Column::Kind::text)
    return {rows, {target.codes().begin(), target.codes().end()}};
  return {rows, {target.numbers().begin(), target.numbers().end()}};
}

}  // namespace

std::string Candidate::name() const {
  std::string text = kind;
  for (const auto& [option, value] : settings)
    text += option == "seed" ? "" : fmt::format(" --{} {}", option, value);
  return text;
}

std::unique_ptr<Model> Comparison::winner(DataOptions data) const {
  data.task = task;
  return Model::make(standings.at(0).candidate.kind, standings[0].candidate.settings, data);
}

std::vector<Index> stratified_folds(const std::vector<double>& strata, Index folds,
                                    std::uint64_t seed) {
  if (folds < 1) fail("there must be at least one fold, not {}", folds);
  std::vector<std::int32_t> order(strata.size());
  std::iota(order.begin(), order.end(), 0);
  Random random = Random(seed).split("folds");
  random.shuffle(order);
  std::ranges::stable_sort(order, {}, [&](std::int32_t row) { return strata[row]; });
  // Each run of `folds` like rows is dealt out in an order of its own.
  std::vector<std::int32_t> deal(folds);
  std::iota(deal.begin(), deal.end(), 0);
  std::vector<Index> fold_of(strata.size());
  for (Index i = 0; i < std::ssize(order); ++i) {
    if (i % folds == 0 && (i == 0 || strata[order[i]] != strata[order[i - 1]]))
      random.shuffle(deal);
    fold_of[order[i]] = deal[i % folds];
  }
  return fold_of;
}

Comparison compare(const Table& table, const DataOptions& data, const CompareOptions& options,
                   const EpochCallback& on_fit) {
  Comparison result{.folds = options.folds, .notices = table.notices};
  const Schema schema = infer_schema(table, data, result.notices);
  const auto labelled = labelled_rows(table, schema);
  const std::vector<Index>& rows = labelled.first;
  result.task = schema.task;
  result.rows = std::ssize(rows);
  if (options.folds < 2 || options.folds > 1000)
    throw SettingError("--folds must be from 2 to 1000");
  if (options.folds > result.rows)
    fail("{} rows cannot fill {} folds; lower --folds", result.rows, options.folds);
  if (result.rows < table.rows())
    result.notices.push_back(fmt::format("{}: left out {} without a target", table.source,
                                         counted(table.rows() - result.rows, "row")));
  if (schema.has_labels() &&
      std::ranges::count_if(schema.targets[0].counts, [](Index count) { return count > 1; }) < 2)
    fail("cross-validation needs two classes of {} with at least two rows each",
         in_quotes(schema.targets[0].name));
  const std::vector<Index> fold_of = stratified_folds(labelled.second, options.folds, options.seed);

  std::vector<Candidate> candidates =
      options.candidates.empty() ? usual_candidates(schema.task, result.rows) : options.candidates;
  for (Candidate& candidate : candidates) {
    candidate.settings.try_emplace("seed", std::to_string(options.seed));
    Model::make(candidate.kind, candidate.settings);  // A slip is bad usage, not a failed fit.
  }
  DataOptions fold_data = data;
  fold_data.task = schema.task;
  std::vector<FoldResult> folds(candidates.size() * options.folds);
  std::mutex reporting;
  Index done = 0;
  const auto run = [&](int job) {
    std::array<std::vector<Index>, 2> parts;
    for (std::size_t i = 0; i < rows.size(); ++i)
      parts.at(fold_of[i] == job % options.folds ? 1 : 0).push_back(rows[i]);
    try {
      const Candidate& candidate = candidates[job / options.folds];
      const std::unique_ptr<Model> model =
          Model::make(candidate.kind, candidate.settings, fold_data);
      folds[job].seconds = model->fit(table.select(parts[0])).summary.seconds;
      folds[job].scores = model->evaluate(table.select(parts[1]));
      folds[job].scores.confusion = {};
    } catch (const std::exception& error) {
      folds[job].failure = error.what();
    }
    const std::scoped_lock lock(reporting);
    if (on_fit)
      on_fit({.number = ++done, .limit = std::ssize(folds), .loss = std::nan(""), .phase = "fit"});
  };
  if (result.rows * schema.width() > many_cells) {
    for (int job = 0; job < std::ssize(folds); ++job) run(job);
  } else {
    parallel_for_uneven(static_cast<int>(folds.size()), run);
  }

  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const auto own = std::span(folds).subspan(i * options.folds, options.folds);
    if (!result.standings.emplace_back(summarize(candidates[i], own, result.metric()))
             .failure.empty())
      continue;
    result.baseline = 0;
    for (const FoldResult& fold : own)
      result.baseline += fold.scores.baseline.value_or(0) / static_cast<double>(options.folds);
  }
  std::ranges::stable_sort(result.standings, {}, [&](const Standing& standing) {
    return std::pair(!standing.failure.empty(),
                     schema.task == Task::classify ? -standing.mean : standing.mean);
  });
  if (const std::string& failure = result.standings[0].failure; !failure.empty())
    fail("every model failed; the first: {}", failure);
  return result;
}

}  // namespace weft
