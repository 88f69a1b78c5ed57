#pragma once

#include <weft/ops/support.hpp>

#include <algorithm>
#include <numeric>

namespace weft {

/// An op along one axis, which is its first attribute. The axes before that are independent.
template <class Base = BuiltinOp>
struct AlongAxis : Base {
  AlongAxis(const OpKind& kind, int position) : Base(kind), axis(position) {}

  [[nodiscard]] std::optional<Attributes> attributes() const override {
    return Attributes{{"axis", axis}};
  }
  [[nodiscard]] Split split(const Signature& signature) const override {
    std::vector<std::size_t> all(signature.inputs.size());
    std::iota(all.begin(), all.end(), std::size_t{0});
    return axis > 0 ? Split::rows(all) : Split{};
  }
  [[nodiscard]] int independent_axes(const Value& /*node*/, std::size_t /*input*/) const override {
    return axis;
  }
  [[nodiscard]] Value vmap(const Mapping& at) const override {
    Attributes shifted = this->attributes().value();
    shifted[0].value = axis + 1;
    return apply_op(this->kind().make(this->kind(), shifted), inputs_with_rows(at));
  }
  [[nodiscard]] Value over_ranks(const OnRanks& at) const override {
    const auto crosses_rows = [&](const Value& x) { return counts_rows(x.shape()[axis]); };
    if (crosses_rows(at.local) || std::ranges::any_of(at.inputs, crosses_rows))
      fail("{} runs along the rows, so it cannot be distributed", at.local);
    return at.local;
  }

  int axis;
};

}  // namespace weft
