#include <weft/io/json_checks.hpp>
#include <weft/io/safetensors.hpp>
#include <weft/models/prepare/schema_file.hpp>
#include <weft/models/prepare/schema_json.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>

namespace weft {
namespace {

using Json = nlohmann::json;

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
    if (field.inner_spread > 0) list.back()["inner_spread"] = field.inner_spread;
    for (const auto& [value, count] : field.values) {
      list.back()["values"].push_back(value);
      list.back()["value_counts"].push_back(count);
    }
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
    fields.back().inner_spread = json.value("inner_spread", 0.0);
    const std::vector<Index> counts = whole_numbers(json.value("value_counts", Json::array()));
    for (std::size_t i = 0; i < counts.size(); ++i)
      fields.back().values.emplace_back(json.at("values").at(i), counts[i]);
  }
  return fields;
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

}  // namespace

std::string schema_to_json(const Schema& schema) try {
  Json json{{"task", to_string(schema.task)},
            {"inputs", json_of(schema.inputs)},
            {"targets", json_of(schema.targets)}};
  if (!schema.missing_marks.empty()) json["missing_marks"] = schema.missing_marks;
  if (!schema.empty_columns.empty()) json["empty_columns"] = schema.empty_columns;
  return json.dump();
} catch (const Json::exception&) {
  fail("a column's name or value is not UTF-8, so it cannot be saved");
}

Schema schema_from_json(const std::string& text) try {
  const Json json = parse_shallow<Json>(text);
  Schema schema{enum_from(json.at("task"), Task::cluster), fields_from(json.at("inputs")),
                fields_from(json.at("targets")),
                json.value("missing_marks", std::vector<std::string>()),
                json.value("empty_columns", std::vector<std::string>())};
  require_sound(schema);
  return schema;
} catch (const Json::exception&) {
  fail("the description of its columns cannot be read");
}

void save_schema(const Schema& schema, const std::string& path) {
  write_safetensors(path, {.metadata = {{"weft.schema", schema_to_json(schema)}}});
}

Schema load_schema(const std::string& path) {
  TensorFile file = read_safetensors(path);
  if (!file.metadata.contains("weft.schema")) fail("{} holds no schema", path);
  try {
    return schema_from_json(file.metadata["weft.schema"]);
  } catch (const Error& error) {
    fail("{} is damaged: {}", path, error.what());
  }
}

}  // namespace weft
