#include <weft/graph/op.hpp>
#include <weft/io/wiring.hpp>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

namespace weft {
namespace {

using Hash = std::uint64_t;

Hash hash_with(Hash hash, const auto& part) { return Random(hash).split(part).bits(); }

/// "dense_2.weight" becomes "dense.weight".
std::string without_number(std::string name) {
  const std::size_t end = std::min(name.find('.'), name.size());
  const std::size_t mark = name.substr(0, end).find_last_not_of("0123456789");
  if (mark < end && mark + 1 < end && name[mark] == '_') name.erase(mark, end - mark);
  return name;
}

/// What a node is, apart from its inputs and the numbers in its name.
std::string role_of(const Node& node) {
  std::string text =
      fmt::format("{} {} {}", static_cast<int>(node.kind), node.type, node.literal.value_or(0));
  if (!node.op) return text + without_number(node.name);
  for (const Attribute& setting : node.op->attributes().value_or(Attributes()))
    text += fmt::format(" {}", setting.value);
  return text + node.op->name();
}

/// A node's whole expression, with the layers' numbers left out, and the parameters in it.
struct Use {
  Hash expression = 0;
  Hash parameters = 0;
};

/// One for each node up to the first sum over rows. Gradients come later, and tell nothing new.
std::vector<Use> uses_in(const Graph& graph) {
  std::vector<Use> uses;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Value value = graph[id];
    const Node& node = value.node();
    Use use{hash_with(0, role_of(node)),
            node.kind == Node::Kind::parameter ? hash_with(0, node.name) : 0};
    for (const NodeId input : node.inputs) {
      use.expression = hash_with(use.expression, uses[input].expression);
      if (uses[input].parameters == 0) continue;
      if (value.rank() == 0 && graph[input].shape().has_batch()) return uses;
      use.parameters = hash_with(use.parameters, uses[input].parameters);
    }
    uses.push_back(use);
  }
  return uses;
}

}  // namespace

std::string wiring_of(const Graph& graph) {
  const auto numbered = [](const Value& w) { return without_number(w.label()) != w.label(); };
  if (std::ranges::none_of(graph.parameters(), numbered)) return "";
  std::string text;
  for (const auto& [expression, parameters] : uses_in(graph)) {
    if (parameters != 0) text += fmt::format("{:x} {:x} ", expression, parameters);
  }
  return text;
}

void require_wiring(const Graph& graph, const std::string& saved) {
  if (saved.empty()) return;
  std::map<Hash, std::set<Hash>> unmatched;
  std::istringstream words(saved);
  for (Use use; words >> std::hex >> use.expression >> use.parameters;)
    unmatched[use.expression].insert(use.parameters);

  const std::vector<Use> uses = uses_in(graph);
  for (const auto& [expression, parameters] : uses) {
    const auto found = unmatched.find(expression);
    if (found != unmatched.end() && found->second.contains(parameters)) unmatched.erase(found);
  }
  for (NodeId id = 0; id < std::ssize(uses); ++id) {
    if (!graph[id].node().op || !unmatched.contains(uses[id].expression)) continue;
    fail(
        "{} was computed from other layers when it was saved, so the layers were made in another "
        "order; give each the name that it has in the file, or use write_variables to load them "
        "as they are",
        graph[id]);
  }
}

}  // namespace weft
