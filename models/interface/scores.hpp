#pragma once

#include <weft/models/prepare/schema.hpp>

namespace weft {

/// How well a model did on some rows.
struct Scores {
  Index rows = 0;  ///< The number that were scored.
  /// What applies of accuracy, balanced_accuracy, log_loss, rmse, r2 and the learner's own.
  std::vector<std::pair<std::string, double>> metrics{};
  /// The accuracy of always giving the commonest training class, or the RMSE of the training mean.
  std::optional<double> baseline{};
  /// For classes: how many rows of each true class got each prediction.
  std::vector<std::vector<Index>> confusion{};
  Notices notices{};  ///< What was left out or assumed.

  /// A metric by its name, if it applies.
  [[nodiscard]] std::optional<double> find(std::string_view metric) const;
  /// Throws if there is no such metric.
  [[nodiscard]] double operator[](std::string_view metric) const;
};

}  // namespace weft
