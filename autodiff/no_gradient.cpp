#include <weft/autodiff/no_gradient.hpp>
#include <weft/graph/run/interpreter.hpp>
#include <weft/graph/transform.hpp>
#include <weft/graph/tuple.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/support.hpp>

#include <algorithm>
#include <unordered_set>

namespace weft {
namespace {

constexpr OpKind no_gradient_kind = kind_of<AliasOp>("no_gradient");

/// Whether an op node is zero whenever the inputs in `zeros` are.
bool stays_zero(const Value& node, const std::unordered_set<NodeId>& zeros) {
  const std::vector<NodeId>& ids = node.node().inputs;
  const auto is_zero = [&](NodeId id) { return zeros.contains(id); };
  if (std::ranges::none_of(ids, is_zero) || is_tuple(node)) return false;
  if (is_op(node, kinds::multiply, kinds::weigh, kinds::weigh_finite_slopes, kinds::matmul))
    return true;
  if (is_op(node, kinds::divide, kinds::divide_by_reciprocal, kinds::keep, kinds::clip))
    return is_zero(ids[0]);
  if (is_op(node, kinds::where)) return is_zero(ids[1]) && is_zero(ids[2]);

  // Any other op is tried, if all its inputs are known.
  std::vector<Tensor> arguments;
  for (const Value& input : node.inputs()) {
    const bool is_known = is_zero(input.id()) || input.node().kind == Node::Kind::constant;
    if (!is_known || input.shape().has_symbols() || node.shape().has_symbols()) return false;
    arguments.push_back(is_zero(input.id()) ? Tensor::zeros(input.shape(), input.dtype())
                                            : input.node().data);
  }
  return std::ranges::all_of(evaluate(node, arguments, 0)[0].to_vector<double>(),
                             [](double element) { return element == 0; });
}

}  // namespace

Value no_gradient(const Value& x) { return apply_op(AliasOp(no_gradient_kind), {zeros_like(x)}); }

bool is_no_gradient(const Value& x) { return is_op(x, no_gradient_kind); }

std::vector<bool> are_no_gradients(const std::vector<Value>& gradients) {
  if (gradients.empty()) return {};
  std::unordered_set<NodeId> zeros;
  for (const Value& node : ancestors(gradients[0].graph(), gradients)) {
    if (is_no_gradient(node) || (!zeros.empty() && stays_zero(node, zeros)))
      zeros.insert(node.id());
  }
  std::vector<bool> found;
  for (const Value& gradient : gradients) found.push_back(zeros.contains(gradient.id()));
  return found;
}

}  // namespace weft
