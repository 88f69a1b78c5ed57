#include <weft/io/text/option_names.hpp>
#include <weft/models/series/forecaster.hpp>
#include <weft/models/series/windows.hpp>

#include <algorithm>
#include <cmath>

namespace weft {

Forecaster::Forecaster(std::unique_ptr<Model> model, Index lags, Window window)
    : model_(std::move(model)), lags_(lags), window_(window) {
  if (!model_) fail("a forecaster needs a model");
}

FitReport Forecaster::fit(std::span<const double> values, FitControl control) {
  control.rows_in_time_order = true;
  Table windows = sliding_windows(values, lags_, window_, first_window(lags_, window_));
  if (window_ == Window::signs && windows.rows() > 0) {
    const Column& next = windows["next"];
    if (std::ranges::count(next.codes(), next.codes()[0]) == next.size())
      fail("every step of the series is {}, so there are no signs to learn", next.text(0));
  }
  return model_->fit(std::move(windows), control);
}

std::vector<double> Forecaster::one_step(std::span<const double> values, Index first) const {
  const Column predicted =
      model_->predict(sliding_windows(values, lags_, window_, first))["prediction"];
  std::vector<double> steps(predicted.size());
  for (Index i = 0; i < predicted.size(); ++i) {
    if (window_ == Window::signs) {
      steps[i] = (predicted.text(i) == "up" ? 1 : 0) - (predicted.text(i) == "down" ? 1 : 0);
    } else {
      steps[i] = predicted.numbers()[i] + (window_ == Window::changes ? values[first + i - 1] : 0);
    }
  }
  return steps;
}

std::vector<double> Forecaster::ahead(std::span<const double> values, Index horizon) const {
  const Index needed = first_window(lags_, window_);
  if (std::ssize(values) < needed)
    fail("a forecast needs the last {} values, but there are {}", needed, values.size());
  std::vector<double> recent(values.end() - needed, values.end());
  std::vector<double> steps;
  while (std::ssize(steps) < horizon) {
    const double last = recent.back();
    recent.push_back(last);  // A place for the step, which is not an input.
    try {
      steps.push_back(one_step(recent, needed).front());
    } catch (const Error&) {
      fail("the forecast grows without bound by step {}; ask for a shorter {}", steps.size() + 1,
           option("ForecastOptions::horizon"));
    }
    recent.back() =
        window_ == Window::signs ? last + steps.back() * (1 + std::abs(last) * 1e-6) : steps.back();
    recent.erase(recent.begin());
  }
  return steps;
}

Forecaster make_forecaster(const std::string& kind, Settings settings, Index lags, Window window) {
  if (kind == "linear" && window != Window::signs) settings.try_emplace("l2", "0");
  return {Model::make(kind, settings,
                      {.task = window == Window::signs ? Task::classify : Task::regress}),
          lags, window};
}

}  // namespace weft
