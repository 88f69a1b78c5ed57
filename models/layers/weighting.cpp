#include <weft/graph/substitute.hpp>
#include <weft/graph/transform.hpp>
#include <weft/graph/tuple.hpp>
#include <weft/models/layers/average_weights.hpp>
#include <weft/models/layers/weighting.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>

namespace weft {
namespace {

/// The mean, and then its total weight.
struct WeightedMean final : AliasOp {
  using AliasOp::AliasOp;

  Value gradient(const Backward& at) const override { return at.input == 0 ? at.adjoint : Value(); }
};

constexpr OpKind total_weight_kind = kind_of<AliasOp>("total_weight");
constexpr OpKind weighted_mean_kind = kind_of<WeightedMean>("weighted_mean");

/// Whether a rank could compute the node from its own rows and the graph's constants alone.
bool needs_no_other_rows(const Value& node) {
  if (pairs_rows(node.shape())) return false;
  try {
    const auto combine = [](Combine /*how*/, const Value& local) { return identity(local); };
    return node.node().op->over_ranks({node.inputs(), node, 0, combine}).is(node);
  } catch (const Error&) {
    return false;
  }
}

/// Whether each row's weights follow from that row alone, whatever the step.
bool are_fixed_for_each_row(const Value& weights, const Updates& updates) {
  const auto is_fixed = [&](const Value& node) {
    if (node.node().op) return needs_no_other_rows(node);
    return node.node().kind != Node::Kind::training &&
           node.node().role != VariableRole::draw_count &&
           std::ranges::none_of(updates,
                                [&](const Update& update) { return update.variable.is(node); });
  };
  return weights.shape().has_batch() &&
         std::ranges::all_of(ancestors(weights.graph(), {weights}), is_fixed);
}

/// For each node, whether `loss` is a multiple of it plus other terms, by a factor that no row
/// changes.
std::vector<bool> terms_of(const Value& loss) {
  const std::vector<Value> nodes = ancestors(loss.graph(), {loss});
  std::vector<bool> reads_rows(loss.graph().size());
  std::vector<bool> is_term(reads_rows.size());
  for (const Value& node : nodes) {
    is_term[node.id()] = true;
    reads_rows[node.id()] =
        node.shape().has_batch() ||
        std::ranges::any_of(node.node().inputs, [&](NodeId id) { return reads_rows[id]; });
  }
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    const std::vector<NodeId>& inputs = node->node().inputs;
    const bool adds =
        is_op(*node, kinds::add, kinds::subtract, kinds::negate, kinds::cast, kinds::identity,
              kinds::reshape, kinds::concatenate, kinds::sum, weighted_mean_kind);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const bool scales =
          (is_op(*node, kinds::multiply) || (is_op(*node, kinds::divide) && i == 0)) &&
          !reads_rows[inputs[1 - i]];
      if (!is_term[node->id()] || node->shape().has_batch() || !(adds || scales))
        is_term[inputs[i]] = false;
    }
  }
  return is_term;
}

}  // namespace

Value weighted_mean(const Traced& losses, const Traced& weights) {
  const CallSite site(losses.place);
  if (losses.shape() != weights.shape()) {
    fail("weighted_mean: {} and {} differ in shape; reshape one of them", losses, weights);
  }
  const DType dtype = is_float(losses.dtype()) ? losses.dtype() : losses.graph().dtype();
  const Value w = cast(weights, dtype);
  const Value total = apply_op(AliasOp(total_weight_kind), {sum(w)});
  return apply_op(WeightedMean(weighted_mean_kind),
                  {sum(weigh(cast(losses, dtype), w)) / where(total, total, 1), total});
}

Updates divide_by_average_weights(Computation& step) {
  // A mean that is only differentiated is not among the nodes. One that is put to any use but as a
  // term of the loss, such as centring its minibatch, must stay a mean.
  const std::vector<Value> nodes = ancestors(step.graph, step.results());
  const std::vector<bool> is_term =
      step.outputs.empty() ? std::vector<bool>(step.graph.size()) : terms_of(step.outputs[0]);
  std::vector<bool> stays(step.graph.size());
  for (const Value& node : nodes) {
    if (node.op_as<WeightedMean>() != nullptr && !is_term[node.id()])
      stays[node.input(1).id()] = true;
    for (const NodeId input : node.node().inputs) stays[input] = stays[input] || is_tuple(node);
  }

  Updates averages;
  std::vector<Substitution> totals;
  for (const Value& total : nodes) {
    if (!is_op(total, total_weight_kind) || stays[total.id()] || total.rank() > 0 ||
        !are_fixed_for_each_row(total.input(0).input(0), step.updates))
      continue;
    const Value rows = element_count(step.graph, {batch}, total.dtype());
    const Value average = step.graph.state(step.graph.unused_name("average_weight"),
                                           Tensor::zeros({}, total.dtype()), VariableRole::scratch);
    averages.push_back({average, total / rows});
    totals.push_back({total, average * rows});
  }
  if (totals.empty()) return averages;
  const std::vector<Value> results = substitute_all(step.results(), totals, Draws::shared);
  auto result = results.begin();
  for (Value& output : step.outputs) output = *result++;
  for (Update& update : step.updates) update.next = *result++;
  return averages;
}

Tensor balanced_class_weights(const Tensor& labels, Index classes) {
  Tensor weights = Tensor::zeros({classes}, DType::f64);
  const std::span<double> counts = weights.elements<double>();
  for (const std::int32_t label : labels.elements<std::int32_t>()) {
    if (label < 0 || label >= classes) fail("label {} is not one of {} classes", label, classes);
    ++counts[label];
  }
  const auto present =
      std::count_if(counts.begin(), counts.end(), [](double count) { return count > 0; });
  const double share = static_cast<double>(labels.size()) / static_cast<double>(present);
  for (double& count : counts) count = count > 0 ? share / count : 0;
  return weights;
}

}  // namespace weft
