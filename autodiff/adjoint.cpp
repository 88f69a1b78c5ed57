#include <weft/autodiff/adjoint.hpp>
#include <weft/graph/transform.hpp>
#include <weft/graph/tuple.hpp>
#include <weft/ops/ops.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/support.hpp>
#include <weft/ops/variants.hpp>

namespace weft::detail {
namespace {

/// Whether a mask on the node says something about its inputs.
bool passes_masks(const Value& value) {
  const auto& op = value.node().op;
  return op && (op->traits().elementwise || op->traits().view);
}

bool starts_with(const Shape& shape, const Shape& leading) {
  return shape.rank() >= leading.rank() && shape.axes(0, leading.rank()) == leading;
}

/// A mask without its last axes of size 1, if the others are the leading axes of `x`.
Value as_rows(const Value& mask, const Value& x) {
  int rank = mask.rank();
  while (rank > 0 && mask.shape()[rank - 1] == 1) --rank;
  const Shape leading = mask.shape().axes(0, rank);
  if (rank == 0 || mask.rank() != x.rank() || !starts_with(x.shape(), leading)) return {};
  return rank == mask.rank() ? mask : reshape(mask, leading);
}

/// A mask of what either of two lets through, or nothing if that may be everything.
Value either(const Value& a, const Value& b) {
  if (a.empty() || b.empty()) return {};
  const auto bare = [](const Value& mask) {
    return is_op(mask, kinds::reshape) ? mask.input(0) : mask;
  };
  const auto negates = [&](const Value& one, const Value& other) {
    return is_op(bare(one), kinds::equal) && bare(one).input(0).is(bare(other)) &&
           constant_value(bare(one).input(1)) == 0.0 && one.shape() == other.shape();
  };
  if (negates(a, b) || negates(b, a)) return {};
  return a.is(b) ? a : where(a, 1, b);
}

Value either_rows(const Value& a, const Value& b) {
  return a.empty() || b.empty() || a.shape() != b.shape() ? Value() : either(a, b);
}

/// The rows that both let through. The first may be empty.
Value both_rows(const Value& a, const Value& b) {
  if (a.empty()) return b;
  return a.rank() >= b.rank() ? keep(a, along_rows(b, a)) : keep(b, along_rows(a, b));
}

void require_fitting_term(const Value& node, const Value& input, const Value& term) {
  node.graph().require_own(term, "the gradient rule of " + node.label());
  if (term.dtype() != input.dtype() || !broadcasts_to(input.shape(), term.shape())) {
    fail("the gradient rule of {} gave {} for {}, which is {}", node.label(), term.type(),
         input.label(), input.type());
  }
}

/// The op's own rule, in the shape that it gives.
Adjoint apply_rule(const Value& node, const Inputs& inputs, const Adjoint& adjoint, std::size_t i) {
  Adjoint term{node.node().op->gradient({inputs, node, adjoint.value, i, adjoint.live_rows})};
  if (term.value.empty()) return term;
  require_fitting_term(node, inputs[i], term.value);
  if (!term.value.is(adjoint.value)) term.value = before_identity(term.value);
  if (!term.value.is(adjoint.value) && is_op(term.value, kinds::keep))
    term.mask = term.value.input(1);
  const bool weighs = is_op(node, kinds::weigh) && is_op(term.value, kinds::finite_unless);
  if (weighs) term.mask = term.value.input(1);
  term.is_weighted = weighs || adjoint.is_weighted;
  // Following rows costs a pass in each layer, which is not spent on the masks of relu, max or
  // dropout.
  if (!term.mask.empty() && (weighs || is_op(node, kinds::where)))
    term.live_rows = as_rows(term.mask, inputs[i]);
  return term;
}

/// Makes a term zero wherever `mask` is. `is_zero_there` tells that it already is.
void restrict(Adjoint& term, const Value& mask, bool is_zero_there) {
  if (!is_zero_there)
    term.value = term.is_weighted ? finite_unless(term.value, mask) : keep(term.value, mask);
  term.mask = term.mask.empty() ? mask : keep(term.mask, mask);
}

void inherit_mask(const Value& node, const Adjoint& adjoint, Adjoint& term) {
  if (node.node().op->traits().view) {
    restrict(term, reshape(broadcast_to(adjoint.mask, node.shape()), node.input(0).shape()), true);
    return;
  }
  const bool only_masked = !term.mask.empty() && term.value.input(0).is(adjoint.value);
  restrict(term, adjoint.mask, term.value.is(adjoint.value) || only_masked);
}

/// Whether a term, made from node `first_new` on, reads any rows but the adjoint's. Only those
/// could turn its zeros into NaN.
bool reads_other_rows(const Value& term, NodeId first_new, const Adjoint& adjoint) {
  for (const Value& node : ancestors(term.graph(), {term}, first_new)) {
    for (const Value& input : node.inputs()) {
      if (input.id() < first_new && !input.is(adjoint.value) &&
          starts_with(input.shape(), adjoint.live_rows.shape()))
        return true;
    }
  }
  return false;
}

/// Sums a term, made from node `first_new` on, over the axes that `input` was broadcast along.
Adjoint fitted_to(const Value& input, Adjoint term, NodeId first_new) {
  const bool is_of_a_loop = part_number(input) && input.input(0).op_as<CarriesMasks>() != nullptr;
  if (!passes_masks(input) && !is_of_a_loop) term.mask = {};
  if (!term.mask.empty() && !broadcasts_to(term.mask.shape(), input.shape())) {
    term.mask = sum_to(broadcast_to(abs(term.mask), term.value.shape()), input.shape());
  }
  if (term.value.shape() == input.shape()) return term;
  // It is less work to change the sign of the sum than that of each element.
  const bool is_negated = is_op(term.value, kinds::negate) && term.value.id() >= first_new;
  term.value = is_negated ? 0 - sum_to(term.value.input(0), input.shape())
                          : sum_to(term.value, input.shape());
  return term;
}

}  // namespace

bool keeps_rows_apart(const Value& node, std::size_t input, const Shape& leading) {
  const Op& op = *node.node().op;
  if (!starts_with(node.input(input).shape(), leading)) return false;
  if (op.traits().view) return input == 0;
  if (op.traits().elementwise) return node.input(input).rank() == node.rank();
  return leading.rank() <= op.independent_axes(node, input);
}

Adjoint pull_back(const Value& node, const Inputs& inputs, const Adjoint& adjoint,
                  std::size_t input) {
  const NodeId first_new = node.graph().size();
  Adjoint term = apply_rule(node, inputs, adjoint, input);
  if (term.value.empty()) return term;
  const bool is_view = node.node().op->traits().view;
  if (!adjoint.mask.empty() && passes_masks(node) && (input == 0 || !is_view))
    inherit_mask(node, adjoint, term);
  if (!adjoint.live_rows.empty() && keeps_rows_apart(node, input, adjoint.live_rows.shape())) {
    if (!passes_masks(node) && !is_op(term.value, kinds::pad)) {
      restrict(term, along_rows(adjoint.live_rows, inputs[input]),
               !reads_other_rows(term.value, first_new, adjoint));
    }
    term.live_rows = both_rows(term.live_rows, adjoint.live_rows);
  }
  return fitted_to(inputs[input], term, first_new);
}

std::vector<Adjoint> pull_back_jointly(const Value& tuple, const std::vector<Adjoint>& adjoints,
                                       const std::vector<bool>& wanted) {
  const NodeId first_new = tuple.graph().size();
  const Inputs inputs = tuple.inputs();
  Inputs values;
  std::optional<Value> live_rows;
  bool is_weighted = false;
  for (const Adjoint& adjoint : adjoints) {
    values.push_back(adjoint.value);
    if (adjoint.value.empty()) continue;
    live_rows = live_rows ? either_rows(*live_rows, adjoint.live_rows) : adjoint.live_rows;
    is_weighted = is_weighted || adjoint.is_weighted;
  }
  std::vector<Adjoint> terms(inputs.size());
  if (!live_rows) return terms;
  const Inputs outputs = parts_of(tuple);
  const JointBackward at{inputs, outputs, values, wanted, *live_rows};
  std::vector<Adjoint> given;
  if (const auto* op = tuple.op_as<CarriesMasks>()) {
    given = op->adjoints(at, adjoints);
  } else {
    for (const Value& value : tuple.op_as<TupleOp>()->gradients(at))
      given.push_back({.value = value, .is_weighted = is_weighted});
  }
  if (given.size() != inputs.size()) {
    fail("the gradient rule of {} gave {} derivatives for {} inputs", tuple.label(), given.size(),
         inputs.size());
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Adjoint& term = given[i];
    if (!wanted[i] || term.value.empty()) continue;
    require_fitting_term(tuple, inputs[i], term.value);
    if (term.live_rows.empty() && !live_rows->empty() &&
        keeps_rows_apart(tuple, i, live_rows->shape())) {
      restrict(term, along_rows(*live_rows, inputs[i]), false);
      term.live_rows = *live_rows;
    }
    terms[i] = fitted_to(inputs[i], term, first_new);
  }
  return terms;
}

void Terms::add(const Adjoint& term) {
  is_weighted_ = is_weighted_ || term.is_weighted;
  if (term.mask.empty() && is_op(term.value, kinds::pad)) {
    pad_rows_ = pads_.empty() ? term.live_rows : either_rows(pad_rows_, term.live_rows);
    pads_.push_back(term.value);
  } else if (term.mask.empty() && is_op(term.value, kinds::sum_by_index)) {
    scatters_.push_back(term.value);
  } else {
    add_dense(term);
  }
}

const Adjoint& Terms::total() {
  if (!pads_.empty()) {
    const Value sum = add_pads(std::exchange(pads_, {}));
    add_dense({sum, pad_rows_.empty() ? Value() : along_rows(pad_rows_, sum), pad_rows_});
  }
  if (!scatters_.empty()) add_dense({add_scatters(std::exchange(scatters_, {}))});
  dense_.is_weighted = is_weighted_;
  return dense_;
}

void Terms::add_dense(const Adjoint& term) {
  if (dense_.value.empty()) {
    dense_ = term;
    return;
  }
  dense_ = {dense_.value + term.value, either(dense_.mask, term.mask),
            either_rows(dense_.live_rows, term.live_rows)};
}

}  // namespace weft::detail
