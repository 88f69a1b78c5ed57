#include <weft/io/text/json_checks.hpp>
#include <weft/io/text/words.hpp>
#include <weft/models/model_file.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>

namespace weft {
namespace {

using Json = nlohmann::json;

constexpr int format_version = 1;
constexpr const char* history_name = "summary.history";

Json json_of(const std::vector<Field>& fields) {
  Json list = Json::array();
  for (const Field& field : fields) {
    list.push_back({{"name", field.name},
                    {"levels", field.levels},
                    {"counts", field.counts},
                    {"centre", field.centre},
                    {"factor", field.factor},
                    {"mean", field.mean},
                    {"deviation", field.deviation},
                    {"from_numbers", field.from_numbers},
                    {"unit", field.unit}});
  }
  return list;
}

std::vector<Field> fields_from(const Json& list) {
  std::vector<Field> fields;
  for (const Json& json : list) {
    fields.push_back({json.at("name"), json.at("levels"), whole_numbers(json.at("counts")),
                      json.at("centre"), json.at("factor"), json.at("mean"), json.at("deviation"),
                      json.value("from_numbers", false), json.value("unit", "")});
    if (fields.back().levels.size() != fields.back().counts.size())
      fail("a column's levels and counts differ in number");
  }
  return fields;
}

template <class Enum>
Enum enum_from(const Json& json, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (json == to_string(static_cast<Enum>(value))) return static_cast<Enum>(value);
  }
  fail("it has an unknown task or reason for stopping");
}

void require_sound(const Schema& schema) {
  const auto labels = std::ranges::count_if(schema.targets, &Field::is_categorical);
  const auto targets = std::ssize(schema.targets);
  const bool fits =
      schema.task == Task::regress
          ? targets > 0 && labels == 0
          : labels == targets && labels <= 1 && (labels == 1 || schema.task == Task::cluster);
  if (!fits || schema.inputs.empty()) fail("its columns do not suit its task");
}

ModelFile parse(TensorFile file) {
  const auto text = [&](const std::string& key) { return file.metadata["weft." + key]; };
  const auto json = [&](const std::string& key) {
    if (json_depth(text(key)) > 8) fail("its description is nested too deeply");
    return Json::parse(text(key));
  };
  const Json schema = json("schema");
  const Json training = json("training");
  Trained trained{.settings = json("settings"),
                  .schema = {enum_from(schema.at("task"), Task::cluster),
                             fields_from(schema.at("inputs")), fields_from(schema.at("targets"))},
                  .rows = whole_number(training.at("rows")),
                  .fingerprint = whole_number(training.value("fingerprint", Json(0))),
                  .tensors = std::move(file.tensors)};
  require_sound(trained.schema);
  trained.summary = {.stop = enum_from(training.at("stop"), Stop::interrupted),
                     .history = trained[history_name].to_vector<double>(),
                     .partial_steps = whole_number(training.at("partial_steps")),
                     .partial_loss = training.at("partial_loss")};
  if (trained.summary.partial_steps < 0 || trained.rows < 1) fail("it has a negative count");
  trained.tensors.erase(history_name);
  return {text("kind"), std::move(trained)};
}

}  // namespace

void write_model_file(const std::string& path, const ModelFile& model) {
  const auto& [settings, schema, rows, fingerprint, tensors, summary] = model.trained;
  const Json columns{{"task", to_string(schema.task)},
                     {"inputs", json_of(schema.inputs)},
                     {"targets", json_of(schema.targets)}};
  const Json training{{"rows", rows},
                      {"fingerprint", fingerprint},
                      {"stop", to_string(summary.stop)},
                      {"partial_steps", summary.partial_steps},
                      {"partial_loss", summary.partial_loss}};
  TensorFile file{tensors};
  file.tensors[history_name] = Tensor::from(summary.history, {summary.history.size()});
  try {
    file.metadata = {{"weft.version", std::to_string(format_version)},
                     {"weft.kind", model.kind},
                     {"weft.settings", Json(settings).dump()},
                     {"weft.schema", columns.dump()},
                     {"weft.training", training.dump()}};
  } catch (const Json::exception&) {
    fail("cannot write {}: a column's name or value is not UTF-8", path);
  }
  write_safetensors(path, file);
}

ModelFile read_model_file(const std::string& path) {
  TensorFile file = read_safetensors(path);
  const auto version = file.metadata.find("weft.version");
  if (version == file.metadata.end()) fail("{} is a safetensors file, but not a Weft model", path);
  if (version->second != std::to_string(format_version)) {
    fail("{} has format version {}, but this Weft reads version {}; use a newer Weft", path,
         in_quotes(version->second), format_version);
  }
  try {
    if (!file.metadata.contains("weft.crc32")) fail("it has no checksum");
    return parse(std::move(file));
  } catch (const Json::exception&) {
    fail("{} is damaged: its description cannot be read", path);
  } catch (const Error& error) {
    fail("{} is damaged: {}", path, error.what());
  }
}

}  // namespace weft
