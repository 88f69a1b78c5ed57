#include <weft/autodiff/adjoint.hpp>
#include <weft/autodiff/grad.hpp>
#include <weft/autodiff/no_gradient.hpp>
#include <weft/graph/transform.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/identity.hpp>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace weft {
namespace {

using detail::Adjoint;
using detail::Terms;

/// The reverse sweep: the adjoint of each of `xs`, given that of `y`.
std::vector<Adjoint> sweep(const Value& y, const std::vector<Value>& xs, const Adjoint& seed) {
  // There is an entry for each float node that depends on some x.
  std::unordered_map<NodeId, Terms> adjoints;
  std::unordered_set<NodeId> wanted;
  NodeId first = y.id();
  for (const Value& x : xs) {
    adjoints.try_emplace(x.id());
    wanted.insert(x.id());
    first = std::min(first, x.id());
  }
  const std::vector<Value> nodes = ancestors(y.graph(), {y}, first);
  for (const Value& node : nodes) {
    for (const NodeId input : node.node().inputs) {
      if (is_float(node.dtype()) && adjoints.contains(input)) adjoints.try_emplace(node.id());
    }
  }

  const auto is_wanted = [&](const Value& node) { return wanted.contains(node.id()); };
  const auto add = [&](const Value& node, const Adjoint& term) {
    if (!term.value.empty()) adjoints.at(node.id()).add(term);
  };
  adjoints[y.id()].add(seed);
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    const auto own = adjoints.find(node->id());
    if (own == adjoints.end() || !node->node().op || own->second.total().value.empty()) continue;
    const CallSite site(node->node().place);
    const Adjoint& whole = own->second.total();
    const std::optional<Restatement> better = node->node().op->restate(*node);
    if (better && adjoints.contains(better->source.id()) &&
        std::ranges::none_of(better->bypassed, is_wanted)) {
      add(better->source, sweep(better->value, {better->source}, whole)[0]);
      continue;
    }
    const Inputs inputs = node->inputs();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (adjoints.contains(inputs[i].id())) add(inputs[i], pull_back(*node, inputs, whole, i));
    }
  }

  std::vector<Adjoint> results;
  results.reserve(xs.size());
  for (const Value& x : xs) results.push_back(adjoints[x.id()].total());
  return results;
}

/// An adjoint often passes an op unchanged, so one node can be the derivative by several. Those
/// that are older than `first_new` or have another use get a node of their own.
std::vector<Value> as_own_nodes(const std::vector<Adjoint>& adjoints, const Graph& graph,
                                NodeId first_new) {
  std::vector<int> uses(graph.size() - first_new);
  const auto use = [&](NodeId id) {
    if (id >= first_new) ++uses[id - first_new];
  };
  for (NodeId id = first_new; id < graph.size(); ++id)
    std::ranges::for_each(graph[id].node().inputs, use);
  for (const Adjoint& adjoint : adjoints) use(adjoint.value.id());
  std::vector<Value> values;
  for (const Adjoint& adjoint : adjoints) {
    const Value& value = adjoint.value;
    const bool is_own =
        value.empty() || (value.id() >= first_new && uses[value.id() - first_new] == 1);
    values.push_back(is_own ? value : identity(value));
  }
  return values;
}

void require_differentiable(const Graph& graph, const Value& value) {
  graph.require_own(value, "grad");
  if (!is_float(value.dtype())) fail("grad: {} holds i32, which has no derivative", value);
}

}  // namespace

std::vector<Value> vjp(const Traced& y, const std::vector<Value>& xs, const Value& adjoint) {
  const CallSite site(y.place);
  const Graph graph = y.graph();
  require_differentiable(graph, y);
  graph.require_own(adjoint, "vjp");
  if (adjoint.type() != y.type()) {
    fail("vjp: {} is {}, but its adjoint {} is {}", y.label(), y.type(), adjoint.label(),
         adjoint.type());
  }
  for (const Value& x : xs) require_differentiable(graph, x);
  const NodeId first_new = graph.size();
  return as_own_nodes(sweep(y, xs, {adjoint}), graph, first_new);
}

std::vector<Value> grad(const Traced& y, const std::vector<Value>& xs) {
  const CallSite site(y.place);
  if (y.shape().has_batch() || y.shape().size() != 1) {
    fail("grad: {} is not a scalar; take its sum or mean, or use jacobian", y);
  }
  std::vector<Value> gradients = vjp(y, xs, ones_like(y));
  for (std::size_t i = 0; i < xs.size(); ++i) {
    if (gradients[i].empty()) gradients[i] = no_gradient(xs[i]);
  }
  return gradients;
}

std::vector<Value> grad(const Traced& y, std::initializer_list<Value> xs) {
  const CallSite site(y.place);
  return grad(y, std::vector<Value>(xs));
}

Value grad(const Traced& y, const Value& x) {
  const CallSite site(y.place);
  return grad(y, {x})[0];
}

}  // namespace weft
