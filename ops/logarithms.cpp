#include <weft/ops/arithmetic.hpp>
#include <weft/ops/functions.hpp>
#include <weft/ops/identity.hpp>
#include <weft/ops/logarithms.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/softmax.hpp>
#include <weft/ops/support.hpp>

namespace weft {
namespace {

using Found = std::optional<Restatement>;

bool is_one(const Value& x) { return x.rank() == 0 && constant_value(x) == 1.0; }

/// Whether the op only moves or picks elements of its first input, so that a logarithm passes it.
bool only_moves(const Value& x) {
  return is_op(x, kinds::identity, kinds::reshape, kinds::transpose, kinds::slice, kinds::gather);
}

/// What `find` makes of the node below any moves in `x`, with those moves made again on it.
Found below_moves(Value x, const std::function<Found(const Value&)>& find) {
  std::vector<Value> moves;
  for (; only_moves(x); x = x.input(0)) moves.push_back(x);
  Found found = find(x);
  if (!found) return found;
  found->bypassed.push_back(x);
  for (auto move = moves.rbegin(); move != moves.rend(); ++move) {
    Inputs inputs = move->inputs();
    inputs[0] = found->value;
    found->value = x.graph().append({.type = move->type(), .op = move->node().op}, inputs);
    found->bypassed.push_back(*move);
  }
  return found;
}

/// `formula` of the input of an op of this kind, if `x` is that op but for some moves.
Found from_input_of(const OpKind& kind, const Value& x, Value (*formula)(const Value&)) {
  return below_moves(x, [&](const Value& node) {
    return is_op(node, kind) ? Found({formula(node.input(0)), node.input(0), {}}) : Found();
  });
}

Found log_of_one_plus(const Value& x) { return from_input_of(kinds::exp, x, softplus); }

Found log_of_one_minus(const Value& x) {
  return from_input_of(kinds::sigmoid, x, [](const Value& z) { return -softplus(z); });
}

Found log_of_sum(const Value& total) {
  const Value terms = total.input(0);
  // Only a plain sum can be taken over ranks.
  if (total.graph().ranks() && terms.shape().has_batch() && !total.shape().has_batch()) return {};
  Found found = from_input_of(kinds::exp, terms, [](const Value& z) { return identity(z); });
  const auto first_axis = attribute_of<int>(total, "first");
  for (int left = terms.rank() - total.rank(); found && left > 0; --left)
    found->value = logsumexp(found->value, first_axis + left - 1);
  return found;
}

/// A sum over a count, which is a number or a multiple of symbolic sizes.
Found log_of_mean(const Value& quotient) {
  const Value count = quotient.input(1);
  const auto is_number = [](const Value& x) { return x.node().literal.has_value(); };
  const bool is_count =
      is_number(count) || (is_op(count, kinds::multiply) && is_number(count.input(0)) &&
                           is_op(count.input(1), kinds::size_of));
  Found found = below_moves(quotient.input(0), [&](const Value& total) {
    return is_count && is_op(total, kinds::sum) ? log_of_sum(total) : Found();
  });
  if (found) found->value = found->value - log(count);
  return found;
}

Found log_of(const Value& p) {
  if (!p.node().op || p.node().inputs.empty()) return {};
  const Value x = p.input(0);
  if (is_op(p, kinds::exp)) return Restatement{identity(x), x, {}};
  if (is_op(p, kinds::sigmoid)) return Restatement{-softplus(-x), x, {}};
  if (is_op(p, kinds::softmax)) return Restatement{log_softmax(x, axis_of_normalization(p)), x, {}};
  if (is_op(p, kinds::sum)) return log_of_sum(p);
  if (is_op(p, kinds::divide)) return log_of_mean(p);
  if (is_op(p, kinds::subtract) && is_one(x)) return log_of_one_minus(p.input(1));
  if (is_op(p, kinds::add) && is_one(x)) return log_of_one_plus(p.input(1));
  if (is_op(p, kinds::add) && is_one(p.input(1))) return log_of_one_plus(x);
  return {};
}

Found log1p_of(const Value& x) {
  return is_op(x, kinds::negate) ? log_of_one_minus(x.input(0)) : log_of_one_plus(x);
}

}  // namespace

std::optional<Restatement> restate_logarithm(const Value& node) {
  return below_moves(node.input(0), [&](const Value& argument) {
    Found found = is_op(node, kinds::log) ? log_of(argument) : log1p_of(argument);
    for (const Value& input : found ? argument.inputs() : Inputs()) {
      if (!input.is(found->source)) found->bypassed.push_back(input);
    }
    return found;
  });
}

}  // namespace weft
