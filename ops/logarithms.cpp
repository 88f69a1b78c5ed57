#include <weft/ops/arithmetic.hpp>
#include <weft/ops/functions.hpp>
#include <weft/ops/identity.hpp>
#include <weft/ops/logarithms.hpp>
#include <weft/ops/softmax.hpp>
#include <weft/ops/support.hpp>

#include <algorithm>
#include <array>

namespace weft {
namespace {

using Found = std::optional<Restatement>;

bool is_one(const Value& x) { return x.rank() == 0 && constant_value(x) == 1.0; }

/// Whether the op only moves or picks elements of its first input, so that a logarithm passes it.
bool only_moves(const Value& x) {
  constexpr std::array names{"identity", "reshape", "transpose", "slice", "gather"};
  return std::ranges::any_of(names, [&](const char* name) { return is_op(x, name); });
}

/// ln(1 + e^x), for `term` = e^x.
Found log_of_one_plus(const Value& term) {
  if (!is_op(term, "exp")) return {};
  return Restatement{softplus(term.input(0)), term.input(0), {term}};
}

/// ln(1 - sigmoid x), for `term` = sigmoid x.
Found log_of_one_minus(const Value& term) {
  if (!is_op(term, "sigmoid")) return {};
  return Restatement{-softplus(term.input(0)), term.input(0), {term}};
}

Found log_of_sum(const Value& total) {
  const Value terms = total.input(0);
  // Only a plain sum can be taken over ranks.
  const bool spans_ranks =
      total.graph().ranks() && terms.shape().has_batch() && !total.shape().has_batch();
  if (!is_op(terms, "exp") || spans_ranks || terms.rank() == total.rank()) return {};
  const auto first_axis = static_cast<int>(total.node().op->attributes()->front().value);
  Value result = terms.input(0);
  for (int left = terms.rank() - total.rank(); left > 0; --left)
    result = logsumexp(result, first_axis + left - 1);
  return Restatement{result, terms.input(0), {terms}};
}

Found log_of(const Value& p) {
  if (!p.node().op || p.node().inputs.empty()) return {};
  const Value x = p.input(0);
  if (is_op(p, "exp")) return Restatement{identity(x), x, {}};
  if (is_op(p, "sigmoid")) return Restatement{-softplus(-x), x, {}};
  if (is_op(p, "softmax")) return Restatement{log_softmax(x), x, {}};
  if (is_op(p, "sum")) return log_of_sum(p);
  if (is_op(p, "subtract") && is_one(x)) return log_of_one_minus(p.input(1));
  if (is_op(p, "add") && is_one(x)) return log_of_one_plus(p.input(1));
  if (is_op(p, "add") && is_one(p.input(1))) return log_of_one_plus(x);
  return {};
}

}  // namespace

std::optional<Restatement> restate_logarithm(const Value& node) {
  std::vector<Value> moves;
  Value argument = node.input(0);
  for (; only_moves(argument); argument = argument.input(0)) moves.push_back(argument);

  Found found;
  if (is_op(node, "log")) {
    found = log_of(argument);
  } else {
    found =
        is_op(argument, "negate") ? log_of_one_minus(argument.input(0)) : log_of_one_plus(argument);
  }
  if (!found) return found;

  found->bypassed.push_back(argument);
  for (const Value& input : argument.inputs()) {
    if (!input.is(found->source)) found->bypassed.push_back(input);
  }
  for (auto move = moves.rbegin(); move != moves.rend(); ++move) {
    Inputs inputs = move->inputs();
    inputs[0] = found->value;
    found->value = node.graph().append({.type = move->type(), .op = move->node().op}, inputs);
    found->bypassed.push_back(*move);
  }
  return found;
}

}  // namespace weft
