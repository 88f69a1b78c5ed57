#include <weft/io/json_checks.hpp>
#include <weft/io/words.hpp>
#include <weft/models/interface/model_file.hpp>
#include <weft/models/prepare/schema_json.hpp>

#include <nlohmann/json.hpp>

namespace weft {
namespace {

using Json = nlohmann::json;

constexpr int format_version = 1;
constexpr const char* history_name = "summary.history";

ModelFile parse(TensorFile file) {
  const auto text = [&](const std::string& key) { return file.metadata["weft." + key]; };
  const Json training = parse_shallow<Json>(text("training"));
  Trained trained{.settings = parse_shallow<Json>(text("settings")),
                  .schema = schema_from_json(text("schema")),
                  .rows = whole_number(training.at("rows")),
                  .fingerprint = whole_number(training.value("fingerprint", Json(0))),
                  .tensors = std::move(file.tensors)};
  trained.summary = {.stop = enum_from(training.at("stop"), Stop::stalled),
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
                     {"weft.schema", schema_to_json(schema)},
                     {"weft.training", training.dump()}};
  } catch (const Json::exception&) {
    fail("cannot write {}: a setting is not UTF-8", path);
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
