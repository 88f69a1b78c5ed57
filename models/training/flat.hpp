#pragma once

#include <weft/graph/value.hpp>

#include <optional>
#include <vector>

namespace weft {

/// The elements of all `parts` as one vector, by default of the graph's type.
Value flatten(const std::vector<Value>& parts, std::optional<DType> dtype = {});
/// The reverse: cuts a vector into values with the types of `models`.
std::vector<Value> unflatten(const Value& flat, const std::vector<Value>& models);
/// The updates that set `variables` to the parts of a vector.
Updates assign_flat(const std::vector<Value>& variables, const Value& flat);

/// sum(a * b).
Value dot(const Value& a, const Value& b);

}  // namespace weft
