#include <weft/graph/run/parallel.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/words.hpp>
#include <weft/models/series/forecast.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace weft {
namespace {

using Values = std::span<const double>;

constexpr Index folds = 3;
constexpr Index least_windows = 5;
constexpr Index short_series = 5000;
/// A later, less simple trial must be better by this factor.
constexpr double clear_gain = 0.95;

double step_at(Values values, Index i, Window window) {
  if (window != Window::signs) return values[i];
  return (values[i] > values[i - 1] ? 1 : 0) - (values[i] < values[i - 1] ? 1 : 0);
}

/// The RMSE, or for signs the share of mistakes, of predictions of the last values.
double error_of(const std::vector<double>& predictions, Values values, Window window) {
  double total = 0;
  Index i = std::ssize(values) - std::ssize(predictions);
  for (const double prediction : predictions) {
    const double miss = prediction - step_at(values, i++, window);
    total += window == Window::signs ? std::min(std::abs(miss), 1.0) : miss * miss;
  }
  total /= static_cast<double>(predictions.size());
  return window == Window::signs ? total : std::sqrt(total);
}

/// Each of the last three tenths of the windows is predicted by a model fitted on all before it.
double rolling_error(const ForecastTrial& trial, Index lags, Values values) {
  const Index fold = (std::ssize(values) - lags - 1) / 10;
  std::vector<double> predictions;
  for (Index start = std::ssize(values) - folds * fold; start < std::ssize(values); start += fold) {
    Forecaster forecaster = make_forecaster(trial.model, trial.settings, lags, trial.window);
    forecaster.fit(values.first(start));
    std::ranges::copy(forecaster.one_step(values.first(start + fold), start),
                      std::back_inserter(predictions));
  }
  return error_of(predictions, values, trial.window);
}

/// The settings to try for a model. A short series would be memorised by the usual network, so it
/// gets a small one whose penalty is chosen.
std::vector<Settings> variants_of(const std::string& model, const Settings& given, Index size) {
  const auto is_given = [&](const char* name) { return given.contains(name); };
  if (model != "mlp" || size > short_series ||
      std::ranges::any_of(std::array{"optimizer", "rate", "batch", "schedule", "goal"}, is_given)) {
    return {given};
  }
  std::vector<Settings> variants;
  for (const char* l2 : {"3", "1", "10"}) {
    variants.emplace_back(given).insert(
        {{"hidden", "16"}, {"activation", "tanh"}, {"optimizer", "lbfgs"}, {"l2", l2}});
    if (is_given("l2")) break;
  }
  return variants;
}

std::vector<std::string> models_to_try(const ForecastOptions& options) {
  if (!options.model.empty()) return {options.model};
  const Settings linear = Model::make("linear")->settings();
  for (const auto& [name, text] : options.settings) {
    if (!linear.contains(name) || name == "rate" || name == "batch" || name == "schedule" ||
        name == "goal")
      return {"mlp"};
  }
  return {"linear", "mlp"};
}

/// Each model on each window with its best settings, the simplest first. There is only one if
/// nothing is left to choose, or too little to choose by.
std::vector<ForecastTrial> run_trials(const ForecastOptions& options, Index lags, Values values) {
  std::vector<ForecastTrial> trials;
  for (const std::string& model : models_to_try(options)) {
    for (const Window window : options.window ? std::vector{*options.window}
                                              : std::vector{Window::values, Window::changes}) {
      for (Settings& settings : variants_of(model, options.settings, std::ssize(values)))
        trials.push_back({model, window, std::move(settings)});
    }
  }
  if (trials.size() == 1 || std::ssize(values) - lags < 21) return {trials[0]};
  parallel_for_uneven(static_cast<int>(trials.size()), [&](int i) {
    try {
      trials[i].error = rolling_error(trials[i], lags, values);
    } catch (const SettingError&) {
      throw;
    } catch (const Error&) {
      trials[i].error = std::numeric_limits<double>::infinity();
    }
  });
  std::vector<ForecastTrial> best;
  for (const ForecastTrial& trial : trials) {
    if (best.empty() || best.back().model != trial.model || best.back().window != trial.window)
      best.push_back(trial);
    if (trial.error < best.back().error) best.back() = trial;
  }
  return best;
}

void check_options(const ForecastOptions& options, Index lags, Index size) {
  const auto require = [](std::string name, Index value, Index low, Index high) {
    Setting(std::move(name), value, whole_number(low, high)).set(std::to_string(value));
  };
  require("lags", lags, 1, 10'000);
  require("holdout", options.holdout, 0, 1'000'000'000);
  require("horizon", options.horizon, 0, 100'000);
  const Index needed = lags + 1 + least_windows + options.holdout;
  if (size < needed) {
    fail(
        "the series has {}, but {} with {} held out need at least {}; give it more values, or "
        "fewer lags and held-out ones",
        counted(size, "value"), counted(lags, "lag"), options.holdout, needed);
  }
  if (size * lags > Index{1} << 30)
    fail("{} values with {} lags are past the limit of 2^30 cells", size, lags);
}

}  // namespace

Forecast forecast(Series series, const ForecastOptions& options, const FitControl& control) {
  if (options.tick && !(*options.tick >= 0))
    throw SettingError(option("ForecastOptions::tick") + " must be 0 or more");
  if (options.tick) series.values = sample_ticks(series.values, *options.tick);
  const std::vector<double> values = series.values;
  const Index known = std::ssize(values) - options.holdout;
  const Index lags = options.lags.value_or(std::clamp<Index>(known / 4, 1, 12));
  check_options(options, lags, std::ssize(values));
  const Values past = Values(values).first(known);

  const std::vector<ForecastTrial> trials = run_trials(options, lags, past);
  ForecastTrial best = trials[0];
  for (const ForecastTrial& trial : trials)
    best = trial.error < clear_gain * best.error ? trial : best;
  Forecast result{std::move(series), make_forecaster(best.model, best.settings, lags, best.window)};
  if (trials.size() > 1) result.trials = trials;
  result.fit = result.forecaster.fit(past, control);
  result.ahead = result.forecaster.ahead(values, options.horizon);

  const bool signs = best.window == Window::signs;
  const Index first = options.holdout > 0 ? known : lags + 1;
  const auto score = [&](const std::vector<double>& predictions) {
    const double error = error_of(predictions, values, best.window);
    return signs ? 1 - error : error;
  };
  const std::vector<double> predictions = result.forecaster.one_step(values, first);
  result.score = score(predictions);
  if (options.holdout > 0) result.held_out = predictions;

  std::vector<double> repeats;
  for (Index i = first; i < std::ssize(values); ++i)
    repeats.push_back(step_at(values, i - 1, best.window));
  result.persistence = score(repeats);
  Forecaster linear = make_forecaster("linear", {}, lags, signs ? Window::signs : Window::values);
  linear.fit(past);
  result.linear = score(linear.one_step(values, first));
  return result;
}

}  // namespace weft
