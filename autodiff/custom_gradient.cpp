#include <weft/autodiff/custom_gradient.hpp>
#include <weft/autodiff/no_gradient.hpp>
#include <weft/graph/substitute.hpp>
#include <weft/ops/broadcast.hpp>
#include <weft/ops/support.hpp>

namespace weft {
namespace {

/// Its first input, as a node of its own through which no derivative passes.
struct Alias : AliasOp {
  using AliasOp::AliasOp;

  Value gradient(const Backward& /*at*/) const override { return {}; }
};

/// The rule is kept as nodes rather than as a function, which could own the graph that owns it.
/// The inputs are: the result; stand-ins for the output and the adjoint; the declared inputs; and
/// the derivative by each of those, in terms of the stand-ins.
struct CustomGradient final : Alias {
  using Alias::Alias;
  static constexpr std::size_t first_declared = 3;

  Value gradient(const Backward& at) const override {
    const std::size_t count = (at.inputs.size() - first_declared) / 2;
    if (at.input < first_declared || at.input >= first_declared + count) return {};
    const Value& term = at.inputs[at.input + count];
    if (is_no_gradient(term)) return {};
    return substitute(term, {{at.inputs[1], at.output}, {at.inputs[2], at.adjoint}}, Draws::shared);
  }
  /// Every input gets the rows, so that each derivative lines up with what it is taken by.
  Value vmap(const Mapping& at) const override {
    Inputs inputs = at.inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (i == 0 || !is_no_gradient(inputs[i])) inputs[i] = at.for_each_row(i);
    }
    return apply_op(*this, inputs);
  }
};

constexpr OpKind alias_kind = kind_of<Alias>("alias");
constexpr OpKind custom_gradient_kind = kind_of<CustomGradient>("custom_gradient");

}  // namespace

bool detail::is_part_of_a_rule(const Value& node) { return is_op(node, alias_kind); }

Value custom_gradient(const Traced& result, const Inputs& inputs,
                      const std::function<Value(const Backward&)>& rule) {
  const CallSite site(result.place);
  const Value output = apply_op(Alias(alias_kind), {result});
  const Value adjoint = apply_op(Alias(alias_kind), {ones_like(result)});
  Inputs all{result, output, adjoint};
  all.insert(all.end(), inputs.begin(), inputs.end());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Value term = is_float(inputs[i].dtype()) ? rule({inputs, output, adjoint, i}) : Value();
    if (!term.empty() && term.rank() > inputs[i].rank() &&
        broadcasts_to(inputs[i].shape(), term.shape()))
      term = sum_to(term, inputs[i].shape());
    all.push_back(term.empty() ? no_gradient(inputs[i]) : term);
  }
  return apply_op(CustomGradient(custom_gradient_kind), all);
}

}  // namespace weft
