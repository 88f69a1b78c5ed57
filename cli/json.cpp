#include <weft/models/report/summaries.hpp>

#include <nlohmann/json.hpp>

#include <cmath>

#include "printing.hpp"

namespace weft::cli {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Scores& scores) {
  Json json = Json::object();
  for (const auto& [name, value] : scores.metrics) json[name] = value;
  json["rows"] = scores.rows;
  if (scores.baseline) json["baseline"] = *scores.baseline;
  return json;
}

Json json_of(const Results& results) {
  const Trained& trained = results.model.trained();
  const Schema& schema = trained.schema;
  Json json{{"model", results.model.kind()},
            {"task", to_string(schema.task)},
            {"rows", results.test && !results.fit ? results.test->rows : trained.rows},
            {"features", schema.width()},
            {"epochs", trained.summary.epochs()},
            {"stop", to_string(trained.summary.stop)}};
  if (schema.has_labels()) json["classes"] = schema.labels();
  for (const auto& [name, value] : results.model.facts()) {
    json[name] = value == std::trunc(value) && std::abs(value) < 1e15
                     ? Json(static_cast<Index>(value))
                     : Json(value);
  }
  if (results.fit) json["fit_seconds"] = results.fit->summary.seconds;
  if (results.fit || !results.test) json["history"] = trained.summary.history;
  if (results.fit) json["train"] = json_of(results.fit->train);
  if (results.test) json["test"] = json_of(*results.test);
  if (!results.fit && !results.test) {
    json["settings"] = trained.settings;
    for (const Field& field : schema.inputs) json["inputs"].push_back(field.name);
    for (const Field& field : schema.targets) json["targets"].push_back(field.name);
  }
  return json;
}

}  // namespace

std::string as_json(const Results& results) { return json_of(results).dump() + "\n"; }

std::string as_json(const Comparison& comparison) {
  Json json{{"task", to_string(comparison.task)}, {"rows", comparison.rows},
            {"folds", comparison.folds},          {"metric", comparison.metric()},
            {"baseline", comparison.baseline},    {"ranking", Json::array()}};
  for (const Standing& standing : comparison.standings) {
    Json& entry = json["ranking"].emplace_back(
        Json{{"model", standing.candidate.kind}, {"settings", standing.candidate.settings}});
    if (!standing.failure.empty()) {
      entry["failure"] = standing.failure;
      continue;
    }
    entry.update({{comparison.metric(), standing.mean},
                  {"spread", standing.deviation},
                  {"fit_seconds", standing.seconds}});
    if (standing.balanced_accuracy) entry["balanced_accuracy"] = *standing.balanced_accuracy;
  }
  return json.dump() + "\n";
}

std::string as_json(const Forecast& forecast) {
  const Forecaster& forecaster = forecast.forecaster;
  const std::string metric = forecast.metric();
  Json json = json_of(Results{forecaster.model(), forecast.fit});
  json.update({{"lags", forecaster.lags()}, {"window", to_string(forecaster.window())}});
  if (!forecast.held_out.empty())
    json["test"] = {{metric, forecast.score}, {"rows", forecast.held_out.size()}};
  json["baselines"] = {{"persistence", {{metric, forecast.persistence}}},
                       {"linear", {{metric, forecast.linear}}}};
  json["forecast"] = Json::array();
  for (const double step : forecast.ahead)
    json["forecast"].push_back(
        forecaster.window() == Window::signs ? Json(step_text(forecast, step)) : Json(step));
  return json.dump() + "\n";
}

}  // namespace weft::cli
