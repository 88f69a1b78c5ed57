#pragma once

#include <weft/models/model.hpp>
#include <weft/models/series/series.hpp>

namespace weft {

/// A model of each step of a series, from the steps before it.
class Forecaster {
 public:
  Forecaster(std::unique_ptr<Model> model, Index lags, Window window);

  FitReport fit(std::span<const double> values, FitControl control = {});

  // These give values or, for a window of signs, 1, 0 and -1.
  /// A prediction for each of `values` from position `first` on, made from those before it.
  [[nodiscard]] std::vector<double> one_step(std::span<const double> values, Index first) const;
  /// The steps after the end, each made from the predictions before it.
  [[nodiscard]] std::vector<double> ahead(std::span<const double> values, Index horizon) const;

  [[nodiscard]] const Model& model() const { return *model_; }
  [[nodiscard]] Index lags() const { return lags_; }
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
