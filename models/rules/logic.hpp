#pragma once

#include <weft/graph/value.hpp>

#include <map>

namespace weft {

/// A network of threshold units that computes a Boolean formula, such as "a AND NOT (b OR c)", from
/// inputs of 0 and 1. From the tightest, the connectives are NOT, AND, XOR and OR.
Value threshold_network(std::string_view formula, const std::map<std::string, Value>& inputs,
                        std::source_location place = WEFT_HERE);

}  // namespace weft
