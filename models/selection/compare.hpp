#pragma once

#include <weft/models/model.hpp>
#include <weft/models/selection/folds.hpp>

namespace weft {

/// A built-in model with some settings.
struct Candidate {
  std::string kind;
  Settings settings{};

  /// As on the command line: "mlp --hidden 32".
  [[nodiscard]] std::string name() const;
};

struct CompareOptions {
  Index folds = 5;
  /// By default each family that suits the task, and a few networks.
  std::vector<Candidate> candidates{};
  /// For the folds and for every model.
  std::uint64_t seed = 0;
};

struct Standing {
  Candidate candidate;
  /// The score of all folds' predictions together, and the standard deviation of their own scores.
  double mean = 0;
  double deviation = 0;
  /// For classes.
  std::optional<double> balanced_accuracy{};
  /// The mean time of a fit.
  double seconds = 0;
  /// Why it has no score, if it has none.
  std::string failure{};
};

struct Comparison {
  Task task = Task::classify;
  Index rows = 0;
  Index folds = 0;
  /// The best first, and failures last.
  std::vector<Standing> standings{};
  /// The score of the commonest class or of the mean.
  double baseline = 0;
  Notices notices{};

  [[nodiscard]] std::string metric() const { return task == Task::classify ? "accuracy" : "rmse"; }
  /// The best candidate, not yet trained.
  [[nodiscard]] std::unique_ptr<Model> winner(DataOptions data) const;
};

/// Stratified cross-validation, in parallel. Each fold prepares the table from its own training
/// rows.
Comparison compare(const Table& table, const DataOptions& data = {},
                   const CompareOptions& options = {}, const EpochCallback& on_fit = {});

}  // namespace weft
