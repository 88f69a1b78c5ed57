#pragma once

#include <weft/models/interface/model.hpp>

namespace weft {

/// A built-in model with some settings.
struct Candidate {
  std::string kind;     ///< As `Model::make` takes it.
  Settings settings{};  ///< Those that differ from the defaults.

  /// As on the command line: "mlp --hidden 32".
  [[nodiscard]] std::string name() const;
};

/// What `compare` tries, and how.
struct CompareOptions {
  Index folds = 5;  ///< From 2 to 1000.
  /// By default each family that suits the task, and a few networks.
  std::vector<Candidate> candidates{};
  /// For the folds and for every model.
  std::uint64_t seed = 0;
};

/// How well one candidate did.
struct Standing {
  Candidate candidate;   ///< What was tried.
  double mean = 0;       ///< The score of all folds' predictions together.
  double deviation = 0;  ///< The standard deviation of the folds' own scores.
  /// For classes.
  std::optional<double> balanced_accuracy{};
  /// The mean time of a fit.
  double seconds = 0;
  /// Why it has no score, if it has none.
  std::string failure{};
};

/// A ranking of candidates.
struct Comparison {
  Task task = Task::classify;  ///< What they predicted.
  Index rows = 0;              ///< Those that have a target.
  Index folds = 0;             ///< How many parts the rows were cut into.
  /// The best first, and failures last.
  std::vector<Standing> standings{};
  /// The score of the commonest class or of the mean.
  double baseline = 0;
  Notices notices{};  ///< What was left out or assumed.

  /// What the scores are: "accuracy" or "rmse".
  [[nodiscard]] std::string metric() const { return task == Task::classify ? "accuracy" : "rmse"; }
  /// The best candidate, not yet trained.
  [[nodiscard]] std::unique_ptr<Model> winner(DataOptions data) const;
};

/// Stratified cross-validation, in parallel. Each fold prepares the table from its own training
/// rows.
Comparison compare(const Table& table, const DataOptions& data = {},
                   const CompareOptions& options = {}, const EpochCallback& on_fit = {});

}  // namespace weft
