#include <weft/autodiff/grad.hpp>
#include <weft/graph/transform.hpp>
#include <weft/ops/formula.hpp>
#include <weft/ops/ops.hpp>

#include <unordered_map>

namespace weft {
namespace {

/// The derivative of the objective by one node.
struct Adjoint {
  Value value{};
  /// If set, the objective ignores the node wherever this is zero: behind a `where`, say. There
  /// the adjoint must stay zero even if a slope further back is infinite.
  Value mask{};
};

/// The terms that a node's readers have added to its adjoint so far.
struct Terms {
  Adjoint dense{};
  /// These are mostly zeros. Adding them one by one would take time for all of the node at each of
  /// its slices or lookups.
  std::vector<Value> pads{};
  std::vector<Value> scatters{};

  void add(const Adjoint& term) {
    if (!term.mask && is_pad(term.value)) {
      pads.push_back(term.value);
    } else if (!term.mask && is_scatter(term.value)) {
      scatters.push_back(term.value);
    } else {
      add_dense(term);
    }
  }

  const Adjoint& total() {
    if (!pads.empty()) add_dense({add_pads(std::exchange(pads, {}))});
    if (!scatters.empty()) add_dense({add_scatters(std::exchange(scatters, {}))});
    return dense;
  }

 private:
  void add_dense(const Adjoint& term) {
    dense = !dense.value
                ? term
                : Adjoint{dense.value + term.value,
                          dense.mask && term.mask ? where(dense.mask, 1, term.mask) : Value()};
  }
};

/// Whether a mask on the node says something about its inputs.
bool passes_masks(const Value& value) {
  const auto& op = value.node().op;
  return op && (op->traits().elementwise || op->traits().view);
}

/// What `node` adds to the adjoint of one input, in the shape that its rule gave.
Adjoint apply_rule(const Value& node, const Inputs& inputs, const Adjoint& adjoint, std::size_t i) {
  const Op& op = *node.node().op;
  Adjoint term{op.gradient({inputs, node, adjoint.value, i})};
  if (!term.value) return term;
  node.graph().require_own(term.value, "the gradient rule of " + node.label());
  if (term.value.dtype() != inputs[i].dtype() ||
      !broadcasts_to(inputs[i].shape(), term.value.shape())) {
    fail("the gradient rule of {} gave {} for {}, which is {}", node.label(), term.value.type(),
         inputs[i].label(), inputs[i].type());
  }
  if (term.value != adjoint.value && is_formula(term.value, "keep"))
    term.mask = term.value.input(1);
  if (!adjoint.mask || !passes_masks(node)) return term;

  Value inherited = adjoint.mask;
  if (op.traits().view) {
    if (i > 0) return term;
    inherited = reshape(broadcast_to(inherited, node.shape()), inputs[0].shape());
  }
  const bool still_zero = op.traits().view || term.value == adjoint.value ||
                          (term.mask && term.value.input(0) == adjoint.value);
  if (!still_zero) term.value = keep(term.value, inherited);
  term.mask = term.mask ? keep(term.mask, inherited) : inherited;
  return term;
}

/// Sums a term over the axes that `input` was broadcast along.
Adjoint fitted_to(const Value& input, Adjoint term) {
  if (!passes_masks(input)) term.mask = {};
  if (term.mask && !broadcasts_to(term.mask.shape(), input.shape())) {
    term.mask = sum_to(broadcast_to(abs(term.mask), term.value.shape()), input.shape());
  }
  term.value = sum_to(term.value, input.shape());
  return term;
}

void require_differentiable(const Graph& graph, const Value& value) {
  graph.require_own(value, "grad");
  if (!is_float(value.dtype())) fail("grad: {} holds i32, which has no derivative", value);
}

}  // namespace

std::vector<Value> vjp(const Value& y, const std::vector<Value>& xs, const Value& adjoint) {
  const Graph graph = y.graph();
  require_differentiable(graph, y);
  graph.require_own(adjoint, "vjp");
  if (adjoint.type() != y.type()) {
    fail("vjp: {} is {}, but its adjoint {} is {}", y.label(), y.type(), adjoint.label(),
         adjoint.type());
  }
  // There is an entry for each float node that depends on some x.
  std::unordered_map<NodeId, Terms> adjoints;
  NodeId first = y.id();
  for (const Value& x : xs) {
    require_differentiable(graph, x);
    adjoints[x.id()];
    first = std::min(first, x.id());
  }
  const std::vector<Value> nodes = ancestors(graph, {y}, first);
  for (const Value& node : nodes) {
    for (const NodeId input : node.node().inputs) {
      if (is_float(node.dtype()) && adjoints.contains(input)) adjoints[node.id()];
    }
  }

  adjoints[y.id()].dense.value = adjoint;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    const auto own = adjoints.find(node->id());
    if (own == adjoints.end()) continue;
    const Adjoint& whole = own->second.total();
    if (!whole.value) continue;
    const Inputs inputs = node->inputs();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const auto total = adjoints.find(inputs[i].id());
      if (total == adjoints.end()) continue;
      const Adjoint term = apply_rule(*node, inputs, whole, i);
      if (term.value) total->second.add(fitted_to(inputs[i], term));
    }
  }

  std::vector<Value> results;
  results.reserve(xs.size());
  for (const Value& x : xs) results.push_back(adjoints[x.id()].total().value);
  return results;
}

std::vector<Value> grad(const Value& y, const std::vector<Value>& xs) {
  if (y.shape().has_batch() || y.shape().size() != 1) {
    fail("grad: {} is not a scalar; take its sum or mean, or use jacobian", y);
  }
  std::vector<Value> gradients = vjp(y, xs, ones_like(y));
  for (std::size_t i = 0; i < xs.size(); ++i) {
    if (!gradients[i]) gradients[i] = zeros_like(xs[i]);
  }
  return gradients;
}

std::vector<Value> grad(const Value& y, std::initializer_list<Value> xs) {
  return grad(y, std::vector<Value>(xs));
}

Value grad(const Value& y, const Value& x) { return grad(y, {x})[0]; }

}  // namespace weft
