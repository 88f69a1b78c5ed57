#pragma once

#include <weft/models/series/forecaster.hpp>

namespace weft {

/// What `forecast` predicts, and how.
struct ForecastOptions {
  /// By default 12, or a quarter of a short series.
  std::optional<Index> lags{};
  /// The last values, which play no part in any fit or choice and are only scored.
  Index holdout = 0;
  Index horizon = 1;  ///< The steps to predict after the end.
  /// By default rolling validation chooses values or changes.
  std::optional<Window> window{};
  /// As `Model::make` takes it. By default rolling validation chooses linear or mlp.
  std::string model{};
  Settings settings{};  ///< The model's options.
  /// See `sample_ticks`.
  std::optional<double> tick{};
};

/// One way to forecast, and its error in rolling validation.
struct ForecastTrial {
  std::string model;    ///< Its kind.
  Window window;        ///< What it read.
  Settings settings{};  ///< Its options.
  double error = 0;     ///< The lower, the better.
};

/// What `forecast` found.
struct Forecast {
  /// After any tick sampling.
  Series series;
  /// Fitted on the values before the held-out ones.
  Forecaster forecaster;
  FitReport fit{};                      ///< How the forecaster's training went.
  std::vector<ForecastTrial> trials{};  ///< The ways that were tried.
  /// One-step predictions of the held-out values.
  std::vector<double> held_out{};
  /// The RMSE of those or, for signs, their accuracy. Without held-out values, this and the next
  /// two are on the training ones.
  double score = 0;
  double persistence = 0;  ///< The same for repeating the last step.
  double linear = 0;       ///< The same for a linear model of the values.
  /// The steps after the end of the series.
  std::vector<double> ahead{};

  /// What the scores are: "accuracy" or "rmse".
  [[nodiscard]] std::string metric() const {
    return forecaster.window() == Window::signs ? "accuracy" : "rmse";
  }
};

/// Chooses and fits a model of a series, scores it, and predicts the steps after the end.
Forecast forecast(Series series, const ForecastOptions& options = {},
                  const FitControl& control = {});

}  // namespace weft
