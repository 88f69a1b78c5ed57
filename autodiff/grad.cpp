#include <weft/autodiff/adjoint.hpp>
#include <weft/autodiff/grad.hpp>
#include <weft/autodiff/no_gradient.hpp>
#include <weft/graph/tuple.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/identity.hpp>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

namespace weft {
namespace {

using detail::Adjoint;
using detail::Seed;
using detail::Terms;

/// The seeded nodes and their ancestors from node `first` on, each after its inputs. The order
/// decides how adjoints are added up, so it follows the edges and not the order of creation: C++
/// leaves that to the compiler within one expression.
std::vector<Value> in_depth_first_order(const std::vector<Seed>& seeds, NodeId first) {
  std::vector<Value> order;
  std::unordered_set<NodeId> seen;
  // Each open node, and how many of its inputs have been looked at.
  std::vector<std::pair<Value, std::size_t>> path;
  auto seed = seeds.begin();
  while (!path.empty() || seed != seeds.end()) {
    if (path.empty()) {
      if (seen.insert(seed->node.id()).second) path.emplace_back(seed->node, 0);
      ++seed;
      continue;
    }
    auto& [node, looked_at] = path.back();
    const std::vector<NodeId>& inputs = node.node().inputs;
    if (looked_at == inputs.size()) {
      order.push_back(std::move(node));
      path.pop_back();
    } else if (const std::size_t i = looked_at++;
               inputs[i] >= first && seen.insert(inputs[i]).second) {
      path.emplace_back(node.input(i), 0);
    }
  }
  return order;
}

/// The reverse sweep: the adjoint of each of `xs`, given those of some later nodes.
class Sweep {
 public:
  Sweep(const std::vector<Seed>& seeds, const std::vector<Value>& xs) {
    NodeId first = std::numeric_limits<NodeId>::max();
    for (const Value& x : xs) {
      adjoints_.try_emplace(x.id());
      wanted_.insert(x.id());
      first = std::min(first, x.id());
    }
    const std::vector<Value> nodes = in_depth_first_order(seeds, first);
    for (const Value& node : nodes) {
      const auto is_tracked = [&](NodeId input) { return adjoints_.contains(input); };
      if (std::ranges::any_of(node.node().inputs, is_tracked) &&
          (is_float(node.dtype()) || is_tuple(node)))
        adjoints_.try_emplace(node.id());
    }
    for (const auto& [node, adjoint] : seeds) {
      if (adjoints_.contains(node.id())) add(node, adjoint);
    }
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      if (!node->node().op || !adjoints_.contains(node->id())) continue;
      const CallSite site(node->node().place);
      is_tuple(*node) ? pass_tuple(*node) : pass(*node);
    }
  }

  const Adjoint& adjoint_of(const Value& x) { return adjoints_[x.id()].total(); }

 private:
  void add(const Value& node, const Adjoint& term) {
    if (!term.value.empty()) adjoints_.at(node.id()).add(term);
  }

  void pass(const Value& node) {
    const Adjoint& whole = adjoint_of(node);
    if (whole.value.empty()) return;
    if (const std::optional<std::size_t> part = part_number(node))
      return outputs_[{node.node().inputs[0], *part}].add(whole);
    const auto is_wanted = [&](const Value& other) { return wanted_.contains(other.id()); };
    const std::optional<Restatement> better = node.node().op->restate(node);
    if (better && adjoints_.contains(better->source.id()) &&
        std::ranges::none_of(better->bypassed, is_wanted))
      return add(better->source,
                 Sweep({{better->value, whole}}, {better->source}).adjoint_of(better->source));
    const Inputs inputs = node.inputs();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (adjoints_.contains(inputs[i].id())) add(inputs[i], pull_back(node, inputs, whole, i));
    }
  }

  void pass_tuple(const Value& tuple) {
    // Used as a tensor, the node is its first output.
    if (const Adjoint& own = adjoint_of(tuple); !own.value.empty())
      outputs_[{tuple.id(), 0}].add(own);
    std::vector<Adjoint> given(1 + tuple.node().further_types.size());
    for (std::size_t i = 0; i < given.size(); ++i) given[i] = outputs_[{tuple.id(), i}].total();
    std::vector<bool> wanted;
    for (const NodeId input : tuple.node().inputs) wanted.push_back(adjoints_.contains(input));
    const std::vector<Adjoint> terms = pull_back_jointly(tuple, given, wanted);
    for (std::size_t i = 0; i < terms.size(); ++i) add(tuple.input(i), terms[i]);
  }

  /// There is an entry for each float node that depends on some x.
  std::unordered_map<NodeId, Terms> adjoints_;
  /// For each output of a tuple.
  std::map<std::pair<NodeId, std::size_t>, Terms> outputs_;
  std::unordered_set<NodeId> wanted_;
};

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

std::vector<Adjoint> detail::sweep_back(const std::vector<Seed>& seeds,
                                        const std::vector<Value>& xs) {
  Sweep sweep(seeds, xs);
  std::vector<Adjoint> adjoints;
  for (const Value& x : xs) adjoints.push_back(sweep.adjoint_of(x));
  return adjoints;
}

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
  return as_own_nodes(detail::sweep_back({{y, {adjoint}}}, xs), graph, first_new);
}

std::vector<Value> grad(const Traced& y, const std::vector<Value>& xs) {
  const CallSite site(y.place);
  if (y.shape().elements() != 1) {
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
