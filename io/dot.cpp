#include <weft/graph/compile/body_plan.hpp>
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

/// Writes the nodes of one graph. Those of a loop's body are told apart by a prefix.
struct Drawing {
  std::string prefix = "n";

  [[nodiscard]] Drawing inside(const Value& loop) const {
    return {fmt::format("{}{}_", prefix, loop.id())};
  }

  [[nodiscard]] std::string node_line(const Value& value, std::string_view colour) const {
    const Node& node = value.node();
    if (node.literal)
      return fmt::format("  {}{} [label=\"{}\", shape=plain, style=\"\"];\n", prefix, value.id(),
                         value.label());
    std::string title = node.op ? node.op->name() : value.label();
    if (node.op && !node.name.empty()) title = node.name + " = " + title;
    if (!node.op) colour = node.is_variable() ? "#d5efe3" : "#ffffff";
    return fmt::format("  {}{} [label=\"{}\\n{}\", fillcolor=\"{}\"];\n", prefix, value.id(),
                       escaped(title), value.shape(), colour);
  }

  [[nodiscard]] std::string edge_lines(const Value& value) const {
    std::string text;
    for (const NodeId input : value.node().inputs)
      text += fmt::format("  {0}{1} -> {0}{2};\n", prefix, input, value.id());
    return text;
  }

  /// The box of a loop's body, tied to the loop by a dashed line from one of its nodes.
  [[nodiscard]] std::string body_box(const Value& loop, const std::string& lines,
                                     NodeId from) const {
    return fmt::format(
        "subgraph cluster_{0}body {{ label=\"each of {1} steps\";\n{2}}}\n  {0}{3} -> {4}{5} "
        "[style=dashed];\n",
        inside(loop).prefix, Size(loop.op_as<LoopOp>()->course.steps), lines, from, prefix,
        loop.id());
  }

  /// With the bodies of loops. `is_forward` is by node id.
  [[nodiscard]] std::string graph_lines(const Inputs& roots,
                                        const std::vector<bool>& is_forward) const {
    std::string text;
    for (const Value& value : ancestors(roots[0].graph(), roots)) {
      text += node_line(value, is_forward[value.id()] ? forward_colour : backward_colour) +
              edge_lines(value);
      const auto* loop = value.op_as<LoopOp>();
      if (loop == nullptr) continue;
      const Computation& body = loop->body;
      const std::vector<bool> alike(body.graph.size(), is_forward[value.id()]);
      text += body_box(value, inside(value).graph_lines(body.outputs, alike), body.outputs[0].id());
    }
    return text;
  }
};

/// The boxes of a plan's stages and kernels. A node that several compute is drawn in the first.
class PlanDrawing {
 public:
  explicit PlanDrawing(Drawing drawing) : drawing_(std::move(drawing)) {}

  std::string lines_for(const compiler::Plan& plan) {
    std::string text;
    for (std::size_t stage = 0; stage < plan.stages.size(); ++stage) {
      text += fmt::format("subgraph cluster_stage{0}{1} {{ label=\"stage {0}, {2}\";\n", stage + 1,
                          drawing_.prefix, plan.stages[stage].shared ? "in parallel" : "inline");
      for (const compiler::Task& task : plan.stages[stage].tasks) {
        if (task.index > 0) continue;
        const compiler::Group& group = plan.groups[task.group];
        text += fmt::format("subgraph cluster_group{}{} {{ label=\"tiles: {}\"; style=dashed;\n",
                            task.group, drawing_.prefix, group.tiling.tiles);
        for (const compiler::Call& call : group.last_tile.calls) text += lines_for(*call.target);
        text += "}\n";
      }
      text += "}\n";
    }
    if (computed_.empty()) return text;
    for (const Value& value : ancestors(computed_[0].graph(), computed_))
      text += (drawn_.contains(value.id()) ? "" : drawing_.node_line(value, "#ffffff")) +
              drawing_.edge_lines(value);
    return text;
  }

 private:
  std::string lines_for(const compiler::BoundKernel& kernel) {
    if (kernel.purpose == compiler::Purpose::backup) return {};
    const std::size_t number = computed_.size();
    std::string text;
    for (const Value& node : kernel.nodes) {
      if (drawn_.insert(node.id()).second)
        text += drawing_.node_line(computed_.emplace_back(node), forward_colour);
    }
    if (kernel.body && !kernel.body->plan.kernels.empty()) {
      PlanDrawing inner(drawing_.inside(kernel.nodes[0]));
      const std::string lines = inner.lines_for(kernel.body->plan);
      text += drawing_.body_box(kernel.nodes[0], lines, inner.computed_.back().id());
    }
    if (kernel.purpose != compiler::Purpose::region) return text;
    return fmt::format("subgraph cluster_region{}{} {{ label=region;\n{}}}\n", number,
                       drawing_.prefix, text);
  }

  Drawing drawing_;
  std::set<NodeId> drawn_;
  std::vector<Value> computed_;
};

}  // namespace

std::string to_dot(const std::vector<Value>& values, const std::vector<Value>& gradients) {
  if (values.empty()) fail("to_dot: there is nothing to draw");
  const Graph graph = values[0].graph();
  std::vector<Value> roots = values;
  roots.insert(roots.end(), gradients.begin(), gradients.end());
  for (const Value& root : roots) graph.require_own(root, "to_dot");
  return fmt::format("{}{}}}\n", opening,
                     Drawing().graph_lines(roots, ancestor_mask(graph, values)));
}

std::string to_dot(const Plan& plan) {
  return fmt::format("{}{}}}\n", opening, PlanDrawing({}).lines_for(compiler::inside(plan)));
}

}  // namespace weft
