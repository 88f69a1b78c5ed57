#include <weft/graph/graph_state.hpp>
#include <weft/io/graph_hashes.hpp>
#include <weft/io/words.hpp>
#include <weft/ops/builtin.hpp>

#include <algorithm>
#include <set>

namespace weft::detail {
namespace {

Hash hash_with(Hash hash, const auto& part) { return Random(hash).split(part).bits(); }

/// One hash stays as it is.
Hash merged(const std::set<Hash>& hashes) {
  Hash all = 0;
  for (const Hash hash : hashes) all = all == 0 ? hash : hash_with(all, hash);
  return all;
}

/// "dense_2" becomes "dense".
std::string without_number(std::string word) {
  const std::size_t mark = word.find_last_not_of("0123456789");
  if (mark != std::string::npos && mark + 1 < word.size() && word[mark] == '_') word.erase(mark);
  return word;
}

/// What a node is, apart from its inputs and the numbers in its name.
std::string role_of(const Node& node, bool with_type) {
  const bool shows_type = with_type || node.is_variable();
  std::string text = fmt::format("{} {} {}", static_cast<int>(node.kind),
                                 shows_type ? to_string(node.type) : "", node.literal.value_or(0));
  if (node.kind == Node::Kind::constant && !node.literal && !with_type)
    text.append(static_cast<const char*>(node.data.data()), node.type.bytes());
  if (!node.op) return text + (shows_type ? without_numbers(node.name) : node.name);
  return text + settings_of(node) + node.op->name();
}

/// The node that a loop's state starts from, or that its item or a `vmap`'s row is a part of.
std::optional<NodeId> source_of_stand_in(const Value& value) {
  const auto& stand_ins = value.graph().internals().stand_ins;
  const auto found = stand_ins.find(value.id());
  return found != stand_ins.end() ? std::optional(found->second) : std::nullopt;
}

/// The input that a node equals in prediction, if there is one.
std::optional<NodeId> passed_on(const Value& value) {
  const Node& node = value.node();
  if (!node.op || node.inputs.empty()) return source_of_stand_in(value);
  if (is_op(value, kinds::identity)) return node.inputs[0];
  const bool is_choice =
      is_op(value, kinds::where) && value.input(0).node().kind == Node::Kind::training;
  return is_choice ? std::optional(node.inputs[2]) : std::nullopt;
}

Use use_of(const Node& node, const std::vector<Use>& earlier, bool with_type) {
  Use use{hash_with(0, role_of(node, with_type)),
          node.kind == Node::Kind::parameter ? hash_with(0, node.name) : 0};
  const bool is_random = node.op && node.op->traits().random;
  for (const NodeId input : std::span(node.inputs).first(is_random ? 1 : node.inputs.size())) {
    use.expression = hash_with(use.expression, earlier[input].expression);
    if (earlier[input].parameters != 0)
      use.parameters = hash_with(use.parameters, earlier[input].parameters);
  }
  return use;
}

}  // namespace

std::string without_numbers(const std::string& name) {
  std::vector<std::string> words = split(name, '.');
  std::ranges::transform(words, words.begin(), without_number);
  return joined(words, ".");
}

std::string automatic_part(const Value& variable) {
  const auto& automatic = variable.graph().internals().automatic_names;
  std::string_view name = variable.node().name;
  while (!name.empty() && !automatic.contains(name)) {
    const std::size_t dot = name.rfind('.');
    name = name.substr(0, dot == std::string_view::npos ? 0 : dot);
  }
  return std::string(name);
}

std::string layer_of(const Value& variable) {
  const std::string& name = variable.node().name;
  const std::string automatic = automatic_part(variable);
  return automatic.empty() ? name.substr(0, name.find('.')) : automatic;
}

std::map<std::string, Hash> feeds_of_layers(const Graph& graph) {
  // What reaches a node: the data that a hash stands for, or else only some layer's own variables.
  struct Flow {
    Hash data = 0;
    std::string layer{};
  };
  std::vector<Flow> flows;
  std::map<std::string, Hash> feeds;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id].node();
    if (const std::optional<NodeId> source = source_of_stand_in(graph[id])) {
      flows.push_back(flows[*source]);
      continue;
    }
    std::set<Hash> data;
    std::set<std::string> layers;
    if (node.kind == Node::Kind::input) data.insert(hash_with(1, node.name));
    if (node.is_variable() && node.role == VariableRole::model) layers.insert(layer_of(graph[id]));
    for (const NodeId input : node.inputs) {
      if (flows[input].data != 0) data.insert(flows[input].data);
      if (!flows[input].layer.empty()) layers.insert(flows[input].layer);
    }
    if (data.empty() && layers.size() < 2) {
      flows.push_back({0, layers.empty() ? "" : *layers.begin()});
      continue;
    }
    std::set<Hash> results;
    for (const std::string& layer : layers) {
      feeds.try_emplace(layer, merged(data));
      results.insert(hash_with(2, layer));
    }
    flows.push_back({merged(layers.empty() ? data : results)});
  }
  return feeds;
}

std::vector<Use> uses_in(const Graph& graph) {
  std::vector<Use> uses;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const std::optional<NodeId> same = passed_on(graph[id]);
    uses.push_back(same ? uses[*same] : use_of(graph[id].node(), uses, false));
  }
  return uses;
}

std::vector<Use> typed_uses_in(const Graph& graph) {
  std::vector<Use> uses;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Value value = graph[id];
    const auto has_trained_rows = [&](const Value& input) {
      return uses[input.id()].parameters != 0 && input.shape().has_batch();
    };
    if (value.rank() == 0 && std::ranges::any_of(value.inputs(), has_trained_rows)) break;
    uses.push_back(is_op(value, kinds::identity) ? uses[value.input(0).id()]
                                                 : use_of(value.node(), uses, true));
  }
  return uses;
}

}  // namespace weft::detail
