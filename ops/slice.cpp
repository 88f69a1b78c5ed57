#include <weft/ops/along_axis.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/identity.hpp>
#include <weft/ops/patterns.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/support.hpp>

#include <algorithm>
#include <map>

namespace weft {
namespace {

struct Piecing : AlongAxis<ExpressedOp> {
  using AlongAxis::AlongAxis;

  double cost(const Signature& signature) const override {
    return 0.03 * static_cast<double>(signature.output.shape.size());
  }
};

struct Slice final : Piecing {
  Slice(int position, Index from, Index to)
      : Piecing(kinds::slice, position), first(from), last(to) {}

  Type infer(const Inputs& inputs) const override {
    return {inputs[0].shape().with(axis, Size(last) - first), inputs[0].dtype()};
  }
  std::shared_ptr<const Op> with_sizes(const Sizes& sizes, const Inputs& inputs) const override {
    const Index from = sizes.of(first);
    const Index to = sizes.of(last);
    if (from < 0 || to < from || to > inputs[0].shape()[axis]) {
      fail("{} to {} is not a range within axis {} of {}, for {}", Size(first), Size(last), axis,
           inputs[0], sizes);
    }
    return from == first && to == last ? nullptr : std::make_shared<Slice>(axis, from, to);
  }
  TermId express(Expression& terms, std::span<const TermId> inputs,
                 const Signature& /*signature*/) const override {
    return terms.slice(inputs[0], axis, first, last);
  }
  Value gradient(const Backward& at) const override {
    return pad(at.adjoint, axis, first, at.inputs[0].shape()[axis] - Size(last));
  }
  std::vector<std::string> shown_arguments(std::vector<std::string> operands) const override {
    return {operands[0], fmt::format("{}, {}, {}", axis, first, last)};
  }
  std::optional<Attributes> attributes() const override {
    return Attributes{{"axis", axis}, {"first", first}, {"last", last}};
  }

  Index first;
  Index last;
};

struct Pad final : Piecing {
  Pad(int position, Index front, Index back)
      : Piecing(kinds::pad, position), before(front), after(back) {}

  Type infer(const Inputs& inputs) const override {
    const Shape& shape = inputs[0].shape();
    return {shape.with(axis, Size(before) + shape[axis] + after), inputs[0].dtype()};
  }
  std::shared_ptr<const Op> with_sizes(const Sizes& sizes,
                                       const Inputs& /*inputs*/) const override {
    if (!is_symbolic(before) && !is_symbolic(after)) return nullptr;
    if (std::min(sizes.of(before), sizes.of(after)) < 0)
      fail("cannot add {} and {} zeros, for {}", Size(before), Size(after), sizes);
    return std::make_shared<Pad>(axis, sizes.of(before), sizes.of(after));
  }
  TermId express(Expression& terms, std::span<const TermId> inputs,
                 const Signature& /*signature*/) const override {
    const Type type = terms[inputs[0]].type;
    const auto zeros = [&](Index count) {
      return terms.number(0, {type.shape.with(axis, count), type.dtype});
    };
    return terms.join({zeros(before), inputs[0], zeros(after)}, axis);
  }
  Value gradient(const Backward& at) const override {
    return slice(at.adjoint, axis, before, Size(before) + at.inputs[0].shape()[axis]);
  }
  std::vector<std::string> shown_arguments(std::vector<std::string> operands) const override {
    return {operands[0], fmt::format("{}, {}, {}", axis, before, after)};
  }
  std::optional<Attributes> attributes() const override {
    return Attributes{{"axis", axis}, {"before", before}, {"after", after}};
  }

  Index before;
  Index after;
};

struct Concatenate final : Piecing {
  Concatenate(int position, std::vector<Index> bounds)
      : Piecing(kinds::concatenate, position), starts(std::move(bounds)) {}

  Type infer(const Inputs& inputs) const override {
    for (const Value& part : inputs) require_same_dtype(inputs[0], part);
    return {inputs[0].shape().with(axis, starts.back()), inputs[0].dtype()};
  }
  std::shared_ptr<const Op> with_sizes(const Sizes& sizes,
                                       const Inputs& /*inputs*/) const override {
    return with_exact_attributes(*this, sizes);
  }
  TermId express(Expression& terms, std::span<const TermId> inputs,
                 const Signature& /*signature*/) const override {
    return terms.join({inputs.begin(), inputs.end()}, axis);
  }
  Value gradient(const Backward& at) const override {
    return slice(at.adjoint, axis, starts[at.input], starts[at.input + 1]);
  }
  std::vector<std::string> shown_arguments(std::vector<std::string> operands) const override {
    operands.push_back(fmt::format("{}", axis));
    return operands;
  }
  std::optional<Attributes> attributes() const override {
    return Attributes{{"axis", axis}, {"starts", starts}};
  }

  /// Where each part starts along the axis, and where the last ends.
  std::vector<Index> starts;
};

}  // namespace

constinit const OpKind kinds::slice = kind_of<Slice, int, Index, Index>("slice");
constinit const OpKind kinds::pad = kind_of<Pad, int, Index, Index>("pad");
constinit const OpKind kinds::concatenate =
    kind_of<Concatenate, int, std::vector<Index>>("concatenate");

Value slice(const Traced& x, Axis axis, Index first, Index last) {
  const CallSite site(x.place);
  const int position = resolve_axis("slice", x, axis);
  const Size size(x.shape()[position]);
  const Index from = first < 0 ? Index{size + first} : first;
  const Index to = last < 0 ? Index{size + last} : last;
  // A symbolic difference is not known yet, and counts as large.
  const Index length = Size(to) - from;
  if (from < 0 || length < 0 || Index{size - to} < 0) {
    fail("slice: {} to {} is not a range within axis {} of {}", Size(first), Size(last), position,
         x);
  }
  return from == 0 && to == size ? identity(x) : apply_op(Slice(position, from, to), {x});
}

Value pad(const Traced& x, Axis axis, Index before, Index after) {
  const CallSite site(x.place);
  const int position = resolve_axis("pad", x, axis);
  if (std::min(before, after) < 0)
    fail("pad: cannot add {} and {} zeros to {}", Size(before), Size(after), x);
  return before == 0 && after == 0 ? identity(x) : apply_op(Pad(position, before, after), {x});
}

Value concatenate(const std::vector<Value>& parts, Axis axis, std::source_location place) {
  const CallSite site(place);
  if (parts.empty()) fail("concatenate: there is nothing to join");
  const int position = resolve_axis("concatenate", parts[0], axis);
  if (parts.size() == 1) return identity(parts[0]);
  const Shape others = parts[0].shape().with(position, 0);
  std::vector<Index> starts{0};
  for (const Value& part : parts) {
    if (part.rank() != others.rank() || part.shape().with(position, 0) != others) {
      fail("concatenate: {} and {} may differ only along axis {}", parts[0], part, position);
    }
    starts.push_back(Size(starts.back()) + part.shape()[position]);
  }
  return apply_op(Concatenate(position, std::move(starts)), parts);
}

Value stack(const std::vector<Value>& parts, Axis axis, std::source_location place) {
  const CallSite site(place);
  std::vector<Value> expanded = parts;
  for (Value& part : expanded) part = expand_dims(part, axis);
  return concatenate(expanded, axis);
}

std::vector<Value> unstack(const Traced& x, Axis axis) {
  const CallSite site(x.place);
  std::vector<Value> parts(fixed_size("unstack", x, resolve_axis("unstack", x, axis)));
  for (Index i = 0; i < std::ssize(parts); ++i) parts[i] = squeeze(slice(x, axis, i, i + 1), axis);
  return parts;
}

Value add_pads(std::vector<Value> terms) {
  if (terms.size() == 1) return terms[0];
  // Where a symbolic part lies among the others is not known.
  Value total;
  std::erase_if(terms, [&](const Value& term) {
    const Pad& op = *term.op_as<Pad>();
    if (!Shape{op.before, term.shape()[op.axis], op.after}.has_symbols()) return false;
    total = total.empty() ? term : total + term;
    return true;
  });
  std::ranges::stable_sort(terms, {}, [](const Value& term) { return term.op_as<Pad>()->before; });
  // Each layer is parts that follow one another, filed under their axis and where they end.
  std::multimap<std::pair<int, Index>, std::vector<Value>> layers;
  for (const Value& term : terms) {
    const Pad& op = *term.op_as<Pad>();
    std::vector<Value> parts;
    Index end = 0;
    const auto shortest = layers.lower_bound({op.axis, 0});
    if (shortest != layers.end() && shortest->first <= std::pair(op.axis, op.before)) {
      end = shortest->first.second;
      parts = std::move(layers.extract(shortest).mapped());
    }
    parts.push_back(pad(term.input(0), op.axis, op.before - end, 0));
    layers.emplace(std::pair(op.axis, term.shape()[op.axis] - op.after), std::move(parts));
  }
  for (const auto& [place, parts] : layers) {
    const auto [axis, end] = place;
    const Value layer = pad(concatenate(parts, axis), axis, 0, terms[0].shape()[axis] - end);
    total = total.empty() ? layer : total + layer;
  }
  return total;
}

}  // namespace weft
