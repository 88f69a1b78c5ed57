#pragma once

#include <weft/models/series/forecaster.hpp>

namespace weft {

struct ForecastOptions {
  /// By default 12, or a quarter of a short series.
  std::optional<Index> lags{};
  /// The last values, which play no part in any fit or choice and are only scored.
  Index holdout = 0;
  Index horizon = 1;
  /// What is left empty of these two is chosen by rolling validation: values or changes, and linear
  /// or mlp.
  std::optional<Window> window{};
  std::string model{};
  Settings settings{};
  /// See `sample_ticks`.
  std::optional<double> tick{};
};

/// One way to forecast, and its error in rolling validation.
struct ForecastTrial {
  std::string model;
  Window window;
  Settings settings{};
  double error = 0;
};

struct Forecast {
  /// After any tick sampling.
  Series series;
  /// Fitted on the values before the held-out ones.
  Forecaster forecaster;
  FitReport fit{};
  std::vector<ForecastTrial> trials{};
  /// One-step predictions of the held-out values.
  std::vector<double> held_out{};
  /// The RMSE of those or, for signs, their accuracy; and the same for repeating the last step and
  /// for a linear model of the values. Without held-out values, all are on the training ones.
  double score = 0;
  double persistence = 0;
  double linear = 0;
  /// The steps after the end of the series.
  std::vector<double> ahead{};

  [[nodiscard]] std::string metric() const {
    return forecaster.window() == Window::signs ? "accuracy" : "rmse";
  }
};

Forecast forecast(Series series, const ForecastOptions& options = {},
                  const FitControl& control = {});

}  // namespace weft
