// A captured Value's gradient is the sum of a term over all steps. As much of that sum as possible
// is left until after the loop:
//
//     for each step:                        for each step:  emit d
//       du += matmul(transpose(h), d)  ->   du = matmul(transpose(all h), all d)
//
// One large product is faster than many small ones, and a loop without sums over rows can be cut
// into tiles.

#include <weft/autodiff/loops/saving.hpp>
#include <weft/autodiff/loops/totals.hpp>
#include <weft/graph/tuple.hpp>
#include <weft/ops/builtin.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/variants.hpp>

#include <algorithm>

namespace weft::detail {

Totals::Totals(LoopBuilder& loop, const Inputs& terms, Keeping keeping)
    : loop_(loop), terms_(terms), keeping_(keeping) {
  const std::set<NodeId> later = better_after_the_loop(terms);
  for (const Value& node : loop.trace().varying_ancestors(terms)) {
    // The products come first, so that a sum can tell whether its terms are emitted anyway.
    if (later.contains(node.id()) && is_contraction(node))
      std::ranges::for_each(node.inputs(), std::bind_front(&Totals::emit, this));
  }
  for (Inputs open = terms; !open.empty();) {
    const Value node = open.back();
    open.pop_back();
    if (ways_.contains(node)) continue;
    if (!later.contains(node.id())) {
      const bool is_emitted = keeping == Keeping::only_emitted || emitted_.contains(node.id());
      is_emitted ? emit(node) : accumulate(node);
      ways_[node] = is_emitted ? Way::from_emitted : Way::in_a_state;
    } else if (is_contraction(node) || sums_emitted_rows(node)) {
      ways_[node] = Way::as_one_op;
    } else {
      ways_[node] = Way::from_inputs_sums;
      for (std::size_t i = 0; i < node.node().inputs.size(); ++i) {
        if (!is_factor(node, i)) open.push_back(node.input(i));
      }
    }
  }
}

Inputs Totals::sums(const LoopResults& results) const {
  const auto all_of = [&](const Value& node) { return results.emitted[emitted_.at(node.id())]; };
  std::map<NodeId, Value> sums;
  const auto sum_of = [&](const Value& node, Way way) {
    if (way == Way::in_a_state) return cast(results.last[states_.at(node.id())], node.dtype());
    if (way == Way::from_emitted) return sum(all_of(node), 0);
    Inputs inputs = node.inputs();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!is_factor(node, i))
        inputs[i] = way == Way::as_one_op ? all_of(inputs[i]) : sums.at(inputs[i].id());
    }
    return way == Way::as_one_op && is_op(node, kinds::sum)
               ? sum_axes(inputs[0], 0, attribute_of<int>(node, "last") + 1)
               : apply_op(node.node().op, inputs);
  };
  for (const auto& [node, way] : ways_) sums[node.id()] = sum_of(node, way);
  Inputs found;
  for (const Value& term : terms_) found.push_back(sums.at(term.id()));
  return found;
}

/// The sums over rows, the costly ops with a factor, and the linear ops that follow those.
std::set<NodeId> Totals::better_after_the_loop(const Inputs& terms) const {
  std::set<NodeId> nodes;
  for (const Value& node : loop_.trace().varying_ancestors(terms)) {
    const Inputs inputs = node.inputs();
    // The terms of a sum over an inner loop's steps are too many to hold.
    const bool is_small_sum = is_op(node, kinds::sum) && !part_number(inputs[0]);
    const bool is_costly = is_op(node, kinds::matmul, kinds::solve) && has_a_factor(node) &&
                           typical_bytes(inputs[is_factor(node, 0) ? 1 : 0]) <= typical_bytes(node);
    const auto is_later = [&](const Value& input) { return nodes.contains(input.id()); };
    if (is_contraction(node) || is_small_sum || is_costly ||
        (is_linear(node) && std::ranges::any_of(inputs, is_later)))
      nodes.insert(node.id());
  }
  return nodes;
}

/// Whether it sums over leading axes of both its inputs, so that the steps can be one more of
/// those.
bool Totals::is_contraction(const Value& node) const {
  return keeping_ != Keeping::only_in_states && !has_a_factor(node) &&
         (is_sum_of_outer_products(node) || is_op(node, kinds::sum_by_index));
}

/// Whether an input is the same in all steps, and the op is linear in its one other that is not.
bool Totals::is_factor(const Value& node, std::size_t input) const {
  if (node.node().inputs.size() > 3) return false;
  const Inputs inputs = node.inputs();
  const auto varies = [&](const Value& value) { return loop_.trace().varies(value); };
  if (varies(inputs[input]) || std::ranges::count_if(inputs, varies) != 1) return false;
  if (varies(inputs[0]) && is_op(node, kinds::divide, kinds::keep, kinds::gather,
                                 kinds::sigmoid_slope, kinds::tanh_slope))
    return true;
  return is_op(node, kinds::multiply, kinds::matmul) ||
         (input == 0 && is_op(node, kinds::solve, kinds::sum_by_index));
}

bool Totals::has_a_factor(const Value& node) const {
  return node.node().inputs.size() > 1 && (is_factor(node, 0) || is_factor(node, 1));
}

bool Totals::is_linear(const Value& node) const {
  return has_a_factor(node) ||
         is_op(node, kinds::add, kinds::subtract, kinds::negate, kinds::identity, kinds::reshape,
               kinds::sum, kinds::transpose, kinds::pad, kinds::slice, kinds::concatenate,
               kinds::broadcast_to);
}

bool Totals::sums_emitted_rows(const Value& node) const {
  return is_op(node, kinds::sum) && attribute_of<int>(node, "first") == 0 &&
         emitted_.contains(node.input(0).id());
}

void Totals::emit(const Value& node) { emitted_.emplace(node.id(), loop_.emit({node})); }

/// In double, since a long sum in f32 would drift.
void Totals::accumulate(const Value& node) {
  const Value state = loop_.state(broadcast_to(node.graph().constant(0, DType::f64), node.shape()));
  loop_.set_next(state, state + cast(node, DType::f64));
  states_.emplace(node.id(), loop_.place_of(state));
}

}  // namespace weft::detail
