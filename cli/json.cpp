#include <nlohmann/json.hpp>

#include <cmath>

#include "results.hpp"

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

}  // namespace

std::string as_json(const Results& results) {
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
  return json.dump() + "\n";
}

}  // namespace weft::cli
