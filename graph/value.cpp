#include <weft/graph/graph_state.hpp>
#include <weft/graph/op.hpp>

#include <algorithm>

namespace weft {

const std::type_info& detail::class_of(const Op& op) { return typeid(op); }

GraphState& Value::state() const {
  if (!state_) fail("an empty Value was used; assign it a node of a graph first");
  return *state_;
}

const Node& Value::node() const { return state().nodes[id_]; }

const Type& Value::type() const { return node().type; }

const Op* Value::op() const { return node().op.get(); }

Value Value::input(std::size_t index) const {
  if (index >= node().inputs.size()) fail_at(*this, "{} has no input {}", *this, index);
  return {state_, node().inputs[index]};
}

Graph Value::graph() const { return Graph({state_, &state()}); }

std::vector<Value> Value::inputs() const {
  std::vector<Value> values;
  values.reserve(node().inputs.size());
  for (const NodeId id : node().inputs) values.push_back({state_, id});
  return values;
}

std::string Value::label() const {
  const Node& self = node();
  if (!self.name.empty()) return self.name;
  if (self.literal) return fmt::format("{:g}", *self.literal);
  return fmt::format("{}#{}", self.op ? self.op->name() : "constant", self.origin);
}

Value Value::named(std::string name) const {
  if (node().is_variable()) fail_at(*this, "variable {} cannot be renamed", label());
  state().nodes[id_].name = std::move(name);
  return *this;
}

bool same_nodes(const std::vector<Value>& a, const std::vector<Value>& b) {
  return std::ranges::equal(a, b, SameNode());
}

Updates operator+(Updates first, const Updates& second) {
  first += second;
  return first;
}

Updates& operator+=(Updates& first, const Updates& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string to_string(const Value& value) {
  return value.empty() ? "an empty Value" : fmt::format("{} {}", value.label(), value.shape());
}

}  // namespace weft
