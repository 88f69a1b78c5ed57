#include <weft/graph/run/parallel.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/words.hpp>
#include <weft/models/selection/compare.hpp>
#include <weft/models/selection/folds.hpp>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>
#include <set>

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
  /// The rows of each class that were predicted rightly.
  std::map<std::string, Index> hits{};
  double seconds = 0;
  std::string failure{};
};

FoldResult run_fold(Model& model, Table training, Table test) {
  FoldResult result{.seconds = model.fit(std::move(training)).summary.seconds};
  result.scores = model.evaluate(std::move(test));
  const auto confusion = std::exchange(result.scores.confusion, {});
  for (std::size_t i = 0; i < confusion.size(); ++i)
    result.hits[model.schema().labels()[i]] = confusion[i][i];
  return result;
}

/// The accuracy or the RMSE over the rows of all folds, from that of each.
double pooled(std::span<const FoldResult> folds, Task task,
              const std::function<double(const Scores&)>& score) {
  const double power = task == Task::regress ? 2 : 1;
  double total = 0;
  double rows = 0;
  for (const FoldResult& fold : folds) {
    total += static_cast<double>(fold.scores.rows) * std::pow(score(fold.scores), power);
    rows += static_cast<double>(fold.scores.rows);
  }
  return std::pow(total / rows, 1 / power);
}

double balanced_accuracy(std::span<const FoldResult> folds, const Field& target) {
  std::map<std::string, Index> hits;
  for (const FoldResult& fold : folds) {
    for (const auto& [label, count] : fold.hits) hits[label] += count;
  }
  double recalls = 0;
  for (std::size_t i = 0; i < target.levels.size(); ++i)
    recalls += static_cast<double>(hits[target.levels[i]]) / static_cast<double>(target.counts[i]);
  return recalls / static_cast<double>(target.levels.size());
}

Standing summarize(const Candidate& candidate, std::span<const FoldResult> folds,
                   const Schema& schema, const std::string& metric) {
  Standing standing{candidate};
  const auto count = static_cast<double>(folds.size());
  double centre = 0;
  for (const FoldResult& fold : folds) {
    if (!fold.failure.empty()) return {.candidate = candidate, .failure = fold.failure};
    centre += fold.scores[metric] / count;
    standing.seconds += fold.seconds / count;
  }
  standing.mean = pooled(folds, schema.task, [&](const Scores& scores) { return scores[metric]; });
  if (schema.has_labels()) standing.balanced_accuracy = balanced_accuracy(folds, schema.targets[0]);
  for (const FoldResult& fold : folds)
    standing.deviation += std::pow(fold.scores[metric] - centre, 2) / (count - 1);
  standing.deviation = std::sqrt(standing.deviation);
  return standing;
}

std::vector<Index> rows_with_targets(const Table& table, const Schema& schema) {
  std::vector<Index> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  for (const Field& field : schema.targets)
    std::erase_if(rows, [column = table[field.name]](Index row) { return column.is_missing(row); });
  return rows;
}

/// Part of the rows cannot show that a column counts them, so each fold takes the whole table's
/// choice of columns.
DataOptions options_for_folds(DataOptions data, const Table& table, const Schema& schema) {
  data.task = schema.task;
  data.use.clear();
  for (const Field& field : schema.inputs) data.use.push_back(field.name);
  std::set<std::string> kept(data.use.begin(), data.use.end());
  for (const Field& field : schema.targets) kept.insert(field.name);
  data.ignore = table.names();
  std::erase_if(data.ignore, [&](const std::string& name) { return kept.contains(name); });
  return data;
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

Comparison compare(const Table& table, const DataOptions& data, const CompareOptions& options,
                   const EpochCallback& on_fit) {
  Comparison result{.folds = options.folds, .notices = table.notices};
  const Schema schema = infer_schema(table, data, result.notices);
  const std::vector<Index> rows = rows_with_targets(table, schema);
  result.task = schema.task;
  result.rows = std::ssize(rows);
  if (options.folds < 2 || options.folds > 1000)
    throw SettingError(option("CompareOptions::folds") + " must be from 2 to 1000");
  if (result.rows < table.rows())
    result.notices.push_back(fmt::format("{}: left out {} without a target", table.source,
                                         counted(table.rows() - result.rows, "row")));
  const std::vector<Index> fold_of =
      folds_for(table, schema, rows, options.folds, options.seed, result.notices);

  std::vector<Candidate> candidates =
      options.candidates.empty() ? usual_candidates(schema.task, result.rows) : options.candidates;
  for (Candidate& candidate : candidates) {
    candidate.settings.try_emplace("seed", std::to_string(options.seed));
    Model::make(candidate.kind, candidate.settings);  // A slip is bad usage, not a failed fit.
  }
  const DataOptions fold_data = options_for_folds(data, table, schema);
  std::vector<FoldResult> folds(candidates.size() * options.folds);
  std::mutex reporting;
  Index done = 0;
  const auto run = [&](int job) {
    std::vector<Index> training_rows;
    std::vector<Index> test_rows;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const bool is_held_out = fold_of[i] == job % options.folds;
      (is_held_out ? test_rows : training_rows).push_back(rows[i]);
    }
    try {
      const Candidate& candidate = candidates[job / options.folds];
      const std::unique_ptr<Model> model =
          Model::make(candidate.kind, candidate.settings, fold_data);
      folds[job] = run_fold(*model, table.select(training_rows), table.select(test_rows));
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
    result.standings.push_back(summarize(candidates[i], own, schema, result.metric()));
    if (result.standings.back().failure.empty())
      result.baseline = pooled(own, schema.task,
                               [](const Scores& scores) { return scores.baseline.value_or(0); });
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
