#pragma once

#include <weft/graph/tensor.hpp>

#include <algorithm>
#include <string_view>
#include <vector>

namespace weft {

/// How deeply a JSON text nests. Parsing takes dozens of bytes for each level, so ask this first.
inline int json_depth(std::string_view json) {
  int depth = 0;
  int deepest = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < json.size(); ++i) {
    if (json[i] == '"') in_string = !in_string;
    if (in_string) {
      i += json[i] == '\\' ? 1 : 0;
    } else if (json[i] == '[' || json[i] == '{') {
      deepest = std::max(deepest, ++depth);
    } else if (json[i] == ']' || json[i] == '}') {
      --depth;
    }
  }
  return deepest;
}

/// Parses one of Weft's own descriptions, none of which nests deeply.
template <class Json>
Json parse_shallow(const std::string& text) {
  if (json_depth(text) > 8) fail("its description is nested too deeply");
  return Json::parse(text);
}

/// The enumerator, up to `last`, that `json` names.
template <class Enum>
Enum enum_from(const auto& json, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (json == to_string(static_cast<Enum>(value))) return static_cast<Enum>(value);
  }
  fail("it has an unknown name where one like {} belongs", to_string(last));
}

/// The JSON library would convert a number such as 1e99 without a check.
Index whole_number(const auto& json) {
  if (!json.is_number_integer()) fail("a count or a position is not a whole number");
  return json.template get<Index>();
}

std::vector<Index> whole_numbers(const auto& list) {
  if (!list.is_array()) fail("counts or positions are not in a list");
  std::vector<Index> numbers;
  for (const auto& json : list) numbers.push_back(whole_number(json));
  return numbers;
}

}  // namespace weft
