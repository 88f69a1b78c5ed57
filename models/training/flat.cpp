#include <weft/models/training/flat.hpp>
#include <weft/ops/ops.hpp>

namespace weft {

Value flatten(const std::vector<Value>& parts, std::optional<DType> dtype) {
  std::vector<Value> vectors = parts;
  for (Value& part : vectors)
    part = cast(reshape(part, {-1}), dtype.value_or(part.graph().dtype()));
  return concatenate(vectors);
}

std::vector<Value> unflatten(const Value& flat, const std::vector<Value>& models) {
  std::vector<Value> parts;
  Index end = 0;
  for (const Value& model : models) {
    const Index start = std::exchange(end, end + model.shape().size());
    parts.push_back(cast_like(reshape(slice(flat, 0, start, end), model.shape()), model));
  }
  return parts;
}

Updates assign_flat(const std::vector<Value>& variables, const Value& flat) {
  Updates updates;
  for (const Value& part : unflatten(flat, variables))
    updates.push_back({variables[updates.size()], part});
  return updates;
}

Value dot(const Value& a, const Value& b) { return sum(a * b); }

}  // namespace weft
