#pragma once

#include <weft/models/selection/compare.hpp>
#include <weft/models/series/forecast.hpp>

namespace weft {

/// What is known of a model's quality.
struct Results {
  const Model& model;              ///< A trained one.
  std::optional<FitReport> fit{};  ///< If it has just been trained.
  std::optional<Scores> test{};    ///< If it has been scored on other rows.

  /// "train" and "test", as far as there are any.
  [[nodiscard]] std::vector<std::pair<std::string, const Scores*>> parts() const;
};

}  // namespace weft
