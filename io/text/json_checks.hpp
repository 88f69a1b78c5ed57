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

/// The JSON library would convert a number such as 1e99 without a check.
Index whole_number(const auto& json) {
  if (!json.is_number_integer()) fail("a count or a position is not a whole number");
  return json.template get<Index>();
}

std::vector<Index> whole_numbers(const auto& list) {
  std::vector<Index> numbers;
  for (const auto& json : list) numbers.push_back(whole_number(json));
  return numbers;
}

}  // namespace weft
