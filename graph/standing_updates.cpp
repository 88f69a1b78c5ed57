#include <weft/graph/graph_state.hpp>
#include <weft/graph/preconditions.hpp>
#include <weft/graph/standing_updates.hpp>
#include <weft/graph/substitute.hpp>
#include <weft/graph/transform.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace weft {
namespace {

using detail::StandingUpdate;

std::set<NodeId> updated_variables(const Computation& computation) {
  std::set<NodeId> variables;
  for (const Update& update : computation.updates) variables.insert(update.variable.id());
  return variables;
}

/// A variable that only a loop reads would stay as it is without a word.
void refuse_updates_in_loops(const Computation& computation,
                             const std::vector<StandingUpdate>& left_out) {
  const Graph& graph = computation.graph;
  const std::vector<bool> read = ancestor_mask(graph, computation.results());
  const std::set<NodeId> updated = updated_variables(computation);
  for (const auto& [variable, next, reader] : left_out) {
    if (!graph[next].node().is_out_of_scope || !read[variable] || updated.contains(variable))
      continue;
    fail_at(graph[next],
            "compile: {} is updated inside the function of a scan or vmap, which cannot change "
            "variables; apply its layer outside, or use one without running statistics, such as "
            "layer_norm",
            graph[variable].label());
  }
}

/// Each later update of a variable starts from the result of the one before.
Computation with_updates_chained(const Computation& computation) {
  Computation copy = rewrite(computation);
  std::map<NodeId, std::size_t> places;
  for (const auto& [variable, next] : std::exchange(copy.updates, {})) {
    const auto [place, is_first] = places.try_emplace(variable.id(), copy.updates.size());
    if (is_first) {
      copy.updates.push_back({variable, next});
    } else {
      Value& so_far = copy.updates[place->second].next;
      so_far = substitute(next, {{variable, so_far}}, Draws::shared);
    }
  }
  return copy;
}

}  // namespace

Computation with_standing_updates(Computation computation, const CompileOptions& options) {
  if (computation.updates.empty() || !options.standing_updates) return computation;
  const Graph graph = computation.graph;
  check_updates(graph, computation.updates);
  std::vector<StandingUpdate> waiting = graph.internals().standing_updates;
  std::erase_if(waiting, [&, given = updated_variables(computation)](const StandingUpdate& one) {
    return given.contains(one.variable) ||
           (options.repeatable && graph[one.variable].node().role == VariableRole::draw_count);
  });
  // One update may read the variable of another.
  while (!waiting.empty()) {
    const std::vector<bool> read = ancestor_mask(graph, computation.results());
    const auto due = std::ranges::stable_partition(waiting, [&](const StandingUpdate& one) {
      // A loop has its own copy of a reader in its function, but still captures the variable.
      const NodeId cue = graph[one.reader].node().is_out_of_scope ? one.variable : one.reader;
      return !read[cue] || graph[one.next].node().is_out_of_scope;
    });
    if (due.empty()) break;
    for (const StandingUpdate& one : due)
      computation.updates.push_back({graph[one.variable], graph[one.next]});
    waiting.erase(due.begin(), due.end());
  }
  if (!waiting.empty()) refuse_updates_in_loops(computation, waiting);
  const bool has_repeats = updated_variables(computation).size() < computation.updates.size();
  return has_repeats ? with_updates_chained(computation) : computation;
}

}  // namespace weft
