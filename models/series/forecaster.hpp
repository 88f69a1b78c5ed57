#pragma once

#include <weft/models/interface/model.hpp>
#include <weft/models/series/series.hpp>

namespace weft {

/// A model of each step of a series, from the steps before it. It predicts values or, for a window
/// of signs, 1, 0 and -1.
class Forecaster {
 public:
  /// Puts an untrained model behind a window of `lags` steps.
  Forecaster(std::unique_ptr<Model> model, Index lags, Window window);

  /// Trains the model on every window of `values`.
  FitReport fit(std::span<const double> values, FitControl control = {});

  /// A prediction for each of `values` from position `first` on, made from those before it.
  [[nodiscard]] std::vector<double> one_step(std::span<const double> values, Index first) const;
  /// The steps after the end, each made from the predictions before it.
  [[nodiscard]] std::vector<double> ahead(std::span<const double> values, Index horizon) const;

  /// The model behind the window.
  [[nodiscard]] const Model& model() const { return *model_; }
  /// The steps that a prediction looks back.
  [[nodiscard]] Index lags() const { return lags_; }
  /// What those steps are.
  [[nodiscard]] Window window() const { return window_; }

 private:
  std::unique_ptr<Model> model_;
  Index lags_;
  Window window_;
};

/// A forecaster with a built-in model. A linear one is plain least squares unless `settings`
/// differ.
Forecaster make_forecaster(const std::string& kind, Settings settings, Index lags, Window window);

}  // namespace weft
