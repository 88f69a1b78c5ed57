#include <weft/graph/graph_state.hpp>
#include <weft/graph/op.hpp>
#include <weft/graph/symbols.hpp>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

/// Runs `action`, and starts the message of any Error with `subject`.
template <class Action>
auto on_behalf_of(std::string_view subject, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    fail("{}: {}", subject, error.what());
  }
}

void require_valid_size(const Shape& shape) {
  Shape least;
  for (const Index size : shape) least.push_back(symbols_in(size).empty() ? size : 1);
  static_cast<void>(least.size());
}

void require_variable(const Value& value, std::string_view user) {
  if (!value.node().is_variable()) {
    fail_at(value, "{}: {} is not a variable; compile a program to compute it", user, value);
  }
}

}  // namespace

Graph::Graph(DType dtype, std::uint64_t seed) : state_(std::make_shared<GraphState>()) {
  if (!is_float(dtype)) fail("a graph computes in f32 or f64, not {}", dtype);
  state_->dtype = dtype;
  state_->seed = seed;
}

DType Graph::dtype() const { return state_->dtype; }

Random Graph::random(std::string_view purpose) const { return Random(state_->seed).split(purpose); }

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): symbols come with a graph.
Size Graph::symbol(const std::string& name, std::source_location place) const {
  const CallSite site(place);
  return symbol_named(name);
}

Value Graph::input(std::string name, const Shape& shape, std::source_location place) {
  return input(std::move(name), shape, dtype(), place);
}

Value Graph::input(std::string name, const Shape& shape, DType dtype, std::source_location place) {
  const CallSite site(place);
  on_behalf_of("input " + name, [&] { require_valid_size(shape); });
  return append({.kind = Node::Kind::input, .type = {shape, dtype}, .name = std::move(name)});
}

Value Graph::constant(const Tensor& value, std::source_location place) {
  const CallSite site(place);
  return append({.kind = Node::Kind::constant, .type = value.type(), .data = value.clone()});
}

Value Graph::constant(double value, std::source_location place) {
  return constant(value, dtype(), place);
}

Value Graph::constant(double value, DType dtype, std::source_location place) {
  const CallSite site(place);
  if (const std::optional<Size> size = size_mistaken_for(value))
    fail("the size {} is symbolic, so it is no number yet; make a Value of it with size_value",
         *size);
  if (!is_float(dtype) && value != std::trunc(value)) {
    fail("{} is not a whole number, as i32 needs; cast the other operand to a float", value);
  }
  return append({.kind = Node::Kind::constant,
                 .type = {{}, dtype},
                 .data = Tensor::full({}, value, dtype),
                 .literal = value});
}

Value Graph::parameter(std::string name, const Tensor& initial, std::source_location place) {
  const CallSite site(place);
  if (!is_float(initial.dtype())) {
    fail("parameter {}: i32 cannot be trained; give floats, or use Graph::state", name);
  }
  return add_variable(
      {.kind = Node::Kind::parameter, .name = std::move(name), .data = initial.clone()});
}

Value Graph::parameter(std::string name, const Shape& shape, const Initializer& initializer,
                       std::source_location place) {
  const CallSite site(place);
  Random stream = random(name);
  Tensor initial = on_behalf_of("parameter " + name, [&] {
    if (!initializer) fail("the initializer is empty");
    return initializer(shape, stream).reshaped(shape).cast(dtype());
  });
  return add_variable(
      {.kind = Node::Kind::parameter, .name = std::move(name), .data = std::move(initial)});
}

Value Graph::state(std::string name, const Tensor& initial, VariableRole role,
                   std::source_location place) {
  const CallSite site(place);
  return add_variable(
      {.kind = Node::Kind::state, .role = role, .name = std::move(name), .data = initial.clone()});
}

Value Graph::add_variable(Node node) {
  if (node.name.empty()) fail("a variable needs a name");
  if (has_variable(node.name)) {
    fail(
        "the graph already has a variable named {}; choose another name, or reuse its Value to "
        "share it",
        node.name);
  }
  node.type = node.data.type();
  return append(std::move(node));
}

Value Graph::training() {
  return append({.kind = Node::Kind::training, .type = {{}, dtype()}, .name = "training"});
}

void Graph::update_when_read(const Update& update, const Value& reader) {
  const Value& cue = reader.empty() ? update.variable : reader;
  for (const Value& value : {update.variable, update.next, cue})
    require_own(value, "update_when_read");
  require_variable(update.variable, "update_when_read");
  state_->standing_updates.push_back({update.variable.id(), update.next.id(), cue.id()});
}

Updates Graph::standing_updates() const {
  Updates updates;
  std::set<NodeId> seen;
  for (const auto& [variable, next, reader] : state_->standing_updates) {
    if (seen.insert(variable).second) updates.push_back({(*this)[variable], (*this)[next]});
  }
  return updates;
}

void Graph::distribute(std::shared_ptr<const Ranks> ranks) { state_->ranks = std::move(ranks); }

std::shared_ptr<const Ranks> Graph::ranks() const { return state_->ranks; }

Tensor Graph::read(const Value& variable) const {
  require_own(variable, "read");
  require_variable(variable, "read");
  return variable.node().data.clone();
}

void Graph::write(const Value& variable, const Tensor& value) {
  require_own(variable, "write");
  require_variable(variable, "write");
  if (value.type() != variable.type()) {
    fail_at(variable, "write: {} holds {}, but was given {}", variable.label(), variable.type(),
            value.type());
  }
  state_->nodes[variable.id()].data.assign(value);
}

Value Graph::variable(const std::string& name) const {
  const auto found = state_->variables.find(name);
  if (found == state_->variables.end()) fail("the graph has no variable named {}", name);
  return (*this)[found->second];
}

bool Graph::has_variable(const std::string& name) const { return state_->variables.contains(name); }

std::vector<Value> Graph::variables() const {
  std::vector<Value> found;
  for (NodeId id = 0; id < size(); ++id) {
    const Node& node = state_->nodes[id];
    if (node.is_variable() && node.role != VariableRole::scratch) found.push_back((*this)[id]);
  }
  return found;
}

std::vector<Value> Graph::parameters() const {
  std::vector<Value> found = variables();
  std::erase_if(found, [](const Value& value) { return value.node().kind == Node::Kind::state; });
  return found;
}

std::string Graph::unused_name(const std::string& stem) const {
  const auto taken = [&](const std::string& name) {
    const auto member = state_->variables.lower_bound(name + ".");
    return state_->variables.contains(name) ||
           (member != state_->variables.end() && member->first.starts_with(name + "."));
  };
  std::string name = stem;
  if (taken(name)) {
    int& suffix = state_->last_suffix.try_emplace(stem, 2).first->second;
    while (taken(fmt::format("{}_{}", stem, suffix))) ++suffix;
    name = fmt::format("{}_{}", stem, suffix);
  }
  state_->automatic_names.insert(name);
  return name;
}

Value Graph::apply(std::shared_ptr<const Op> op, const std::vector<Value>& inputs,
                   std::source_location place) {
  const CallSite site(place);
  const std::string name = op->name();
  for (const Value& input : inputs) require_own(input, name);
  Node node{.op = std::move(op)};
  on_behalf_of(name, [&] {
    node.type = node.op->infer(inputs);
    if (const auto* tuple = node.op->as_tuple()) {
      node.further_types = tuple->infer_outputs(inputs);
      node.further_types.erase(node.further_types.begin());
    }
    require_valid_size(node.type.shape);
    for (const Type& further : node.further_types) require_valid_size(further.shape);
  });
  return append(std::move(node), inputs);
}

Value Graph::append(Node node, const std::vector<Value>& inputs) {
  const NodeId id = size();
  node.inputs.resize(inputs.size());
  std::ranges::transform(inputs, node.inputs.begin(), &Value::id);
  node.is_out_of_scope = false;
  if (node.origin < 0) node.origin = id;
  if (node.place.line() == 0) node.place = CallSite::current();
  if (node.is_variable()) state_->variables.emplace(node.name, id);
  if (!state_->first_draw && node.op && node.op->traits().random) state_->first_draw = id;
  state_->nodes.push_back(std::move(node));
  return {state_, id};
}

NodeId Graph::size() const { return static_cast<NodeId>(state_->nodes.size()); }

Value Graph::operator[](NodeId id) const {
  if (id < 0 || id >= size()) fail("the graph has no node {}", id);
  return {state_, id};
}

void Graph::require_own(const Value& value, std::string_view user) const {
  if (value.empty()) fail("{}: a Value is empty; assign it a node of the graph first", user);
  if (value.state_ != state_) {
    fail("{}: {} belongs to another graph; build everything in one Graph", user, value);
  }
  if (state_->nodes[value.id()].is_out_of_scope) {
    fail(
        "{}: {} exists only inside the function of a scan or vmap; return it from there, or make "
        "it outside",
        user, value);
  }
}

}  // namespace weft
