#include <weft/graph/compile/plan.hpp>
#include <weft/graph/transform.hpp>
#include <weft/io/dot.hpp>

#include <set>

namespace weft {
namespace {

constexpr std::string_view opening = R"(digraph weft {
  graph [fontname="Helvetica", fontsize=11, nodesep=0.25, ranksep=0.3, color="#999999"];
  node [fontname="Helvetica", fontsize=11, shape=box, style="rounded,filled", color="#555555"];
  edge [arrowsize=0.6, color="#555555"];
)";
constexpr std::string_view forward_colour = "#d6e9f8";
constexpr std::string_view backward_colour = "#fbe0c3";

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c == '"' || c == '\\') result += '\\';
    result += c == '&' ? "&amp;" : std::string(1, c);
  }
  return result;
}

std::string node_line(const Value& value, std::string_view colour) {
  const Node& node = value.node();
  if (node.literal)
    return fmt::format("  n{} [label=\"{}\", shape=plain, style=\"\"];\n", value.id(),
                       value.label());
  std::string title = node.op ? node.op->name() : value.label();
  if (node.op && !node.name.empty()) title = node.name + " = " + title;
  if (!node.op) colour = node.is_variable() ? "#d5efe3" : "#ffffff";
  return fmt::format("  n{} [label=\"{}\\n{}\", fillcolor=\"{}\"];\n", value.id(), escaped(title),
                     value.shape(), colour);
}

std::string edge_lines(const Value& value) {
  std::string text;
  for (const NodeId input : value.node().inputs)
    text += fmt::format("  n{} -> n{};\n", input, value.id());
  return text;
}

/// The boxes of a plan's kernels. A node that several of them compute is drawn in the first.
struct KernelBoxes {
  std::set<NodeId> drawn;
  std::vector<Value> computed;

  std::string lines_for(const compiler::Call& call) {
    if (call.target->purpose == compiler::Purpose::backup) return {};
    const std::size_t number = computed.size();
    std::string text;
    for (const Value& node : call.target->nodes) {
      if (drawn.insert(node.id()).second)
        text += node_line(computed.emplace_back(node), forward_colour);
    }
    if (call.target->purpose != compiler::Purpose::region) return text;
    return fmt::format("subgraph cluster_region{} {{ label=region;\n{}}}\n", number, text);
  }
};

}  // namespace

std::string to_dot(const std::vector<Value>& values, const std::vector<Value>& gradients) {
  if (values.empty()) fail("to_dot: there is nothing to draw");
  const Graph graph = values[0].graph();
  std::vector<Value> roots = values;
  roots.insert(roots.end(), gradients.begin(), gradients.end());
  for (const Value& root : roots) graph.require_own(root, "to_dot");
  const std::vector<bool> forward = ancestor_mask(graph, values);
  std::string text(opening);
  for (const Value& value : ancestors(graph, roots)) {
    text += node_line(value, forward[value.id()] ? forward_colour : backward_colour) +
            edge_lines(value);
  }
  return text + "}\n";
}

std::string to_dot(const Plan& plan) {
  const compiler::Plan& planned = compiler::inside(plan);
  std::string text(opening);
  KernelBoxes boxes;
  for (std::size_t stage = 0; stage < planned.stages.size(); ++stage) {
    text += fmt::format("subgraph cluster_stage{0} {{ label=\"stage {0}, {1}\";\n", stage + 1,
                        planned.stages[stage].shared ? "in parallel" : "inline");
    for (const compiler::Task& task : planned.stages[stage].tasks) {
      if (task.index > 0) continue;
      const compiler::Group& group = planned.groups[task.group];
      text += fmt::format("subgraph cluster_group{} {{ label=\"tiles: {}\"; style=dashed;\n",
                          task.group, group.tiling.tiles);
      for (const compiler::Call& call : group.last_tile.calls) text += boxes.lines_for(call);
      text += "}\n";
    }
    text += "}\n";
  }
  const auto& [drawn, computed] = boxes;
  if (computed.empty()) return text + "}\n";
  for (const Value& value : ancestors(computed[0].graph(), computed)) {
    text += (drawn.contains(value.id()) ? "" : node_line(value, "#ffffff")) + edge_lines(value);
  }
  return text + "}\n";
}

}  // namespace weft
