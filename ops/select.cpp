#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/select.hpp>
#include <weft/ops/variants.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weft/ops/select.cpp"
#include <hwy/foreach_target.h>
// Read once for each target, so after foreach_target.h.
#include <weft/ops/define.hpp>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

/// It gives 0 or 1 in the operands' own type.
template <class Defined>
struct Truth : Definition<Defined> {
  static constexpr double cost = 0.025;
  static constexpr bool takes_integers = true;
  static Value slope(const Backward& /*at*/) { return {}; }

 private:
  friend Defined;
  Truth() = default;
};

struct Equal : Truth<Equal> {
  static constexpr std::string_view name = "equal", infix = "==";
  static auto value(Lanes auto a, Lanes auto b) { return choose(equals(a, b), 1, 0); }
};

struct Less : Truth<Less> {
  static constexpr std::string_view name = "less", infix = "<";
  static auto value(Lanes auto a, Lanes auto b) { return choose(a < b, 1, 0); }
};

struct LessEqual : Truth<LessEqual> {
  static constexpr std::string_view name = "less_equal", infix = "<=";
  static auto value(Lanes auto a, Lanes auto b) { return choose(a <= b, 1, 0); }
};

Value same(const Operand& a, const Operand& b) { return call(kinds::equal, {a, b}); }

struct Where : Definition<Where> {
  static constexpr std::string_view name = "where";
  static constexpr double cost = 0.025;
  static constexpr bool takes_integers = true;
  static auto value(Lanes auto mask, Lanes auto a, Lanes auto b) {
    return choose(equals(mask, 0), b, a);
  }
  static Value slope(const Backward& at) {
    if (at.input == 0) return {};
    return keep(at.adjoint, at.input == 1 ? at.inputs[0] : same(at.inputs[0], 0));
  }
  static Value shortcut(const Inputs& in) {
    const std::optional<double> mask = constant_value(in[0]);
    return mask ? in[*mask != 0 ? 1 : 2] : Value();
  }
};

struct Keep : Definition<Keep> {
  static constexpr std::string_view name = "keep";
  static constexpr double cost = 0.025;
  static constexpr bool takes_integers = true;
  static auto value(Lanes auto x, Lanes auto mask) { return choose(equals(mask, 0), 0, x); }
  static Value slope(const Backward& at) {
    return at.input == 0 ? keep(at.adjoint, at.inputs[1]) : Value();
  }
  static Value shortcut(const Inputs& in) {
    return constant_value(in[1]).value_or(0) != 0 ? in[0] : Value();
  }
};

struct WeighFiniteSlopes : Definition<WeighFiniteSlopes> {
  static constexpr std::string_view name = "weigh_finite_slopes";
  static constexpr double cost = 0.035;
  static auto value(Lanes auto x, Lanes auto weight) { return Keep::value(x * weight, weight); }
  static Value slope(const Backward& at) {
    const Value& weights = at.inputs[1];
    return at.adjoint * (at.input == 0 ? weights : finite_unless(at.inputs[0], weights));
  }
};

struct Weigh : WeighFiniteSlopes {
  static constexpr std::string_view name = "weigh";
  static Value slope(const Backward& at) {
    const Value term = WeighFiniteSlopes::slope(at);
    return at.input == 0 ? finite_unless(term, at.inputs[1]) : term;
  }
};

struct FiniteUnless : Definition<FiniteUnless> {
  static constexpr std::string_view name = "finite_unless";
  static constexpr double cost = 0.06;
  static auto value(Lanes auto x, Lanes auto mask) {
    return choose(magnitude(x) < infinity, x, Keep::value(x, mask));
  }
  static Value slope(const Backward& at) {
    if (at.input == 1) return {};
    return keep(at.adjoint, where(at.inputs[1], 1, same(at.output, at.inputs[0])));
  }
};

template <class Defined>
struct Extreme : Definition<Defined> {
  static constexpr double cost = 0.035;
  static constexpr bool takes_integers = true;
  /// The operands that the result equals share its adjoint.
  static Value slope(const Backward& at) {
    const Value& mine = at.inputs[at.input];
    const Value tied = same(mine, at.inputs[1 - at.input]);
    return keep(at.adjoint * (1 - 0.5 * tied), same(mine, at.output));
  }

 private:
  friend Defined;
  Extreme() = default;
};

struct Maximum : Extreme<Maximum> {
  static constexpr std::string_view name = "maximum", onnx = "Max";
  static auto value(Lanes auto a, Lanes auto b) {
    return choose(either_is_nan(a, a), a, larger(a, b));
  }
};

struct Minimum : Extreme<Minimum> {
  static constexpr std::string_view name = "minimum", onnx = "Min";
  static auto value(Lanes auto a, Lanes auto b) {
    return choose(either_is_nan(a, a), a, smaller(a, b));
  }
};

struct Clip : Definition<Clip> {
  static constexpr std::string_view name = "clip";
  static constexpr double cost = 0.035;
  static constexpr bool takes_integers = true;
  /// A bound of NaN makes the result NaN. That part is computed once if the bounds do not change.
  static auto value(Lanes auto x, Lanes auto low, Lanes auto high) {
    const auto inside = smaller(high, larger(low, x));
    if constexpr (std::integral<ElementOf<decltype(x)>>) {
      return inside;
    } else {
      return inside | choose(either_is_nan(low, high), not_a_number, 0);
    }
  }
  /// As for an extreme. Bounds that meet share all of the adjoint, and crossed ones leave it to the
  /// upper.
  static Value slope(const Backward& at) {
    const Value& x = at.inputs[0];
    const Value& low = at.inputs[1];
    const Value& high = at.inputs[2];
    // 1 where a < b, 1/2 where they are equal, and otherwise 0.
    const auto side = [](const Value& a, const Value& b) {
      return 0.5 * (call(kinds::less, {a, b}) + call(kinds::less_equal, {a, b}));
    };
    const Value apart = call(kinds::less, {low, high});
    const Value share = [&] {
      if (at.input == 0) return side(low, x) * side(x, high) * apart;
      if (at.input == 1) return where(apart, side(x, low), side(low, high));
      return where(apart, side(high, x), side(high, low));
    }();
    return keep(at.adjoint * share, share);
  }
};

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

const FunctionKind& kinds::equal = WEFT_KIND(Equal);
const FunctionKind& kinds::less = WEFT_KIND(Less);
const FunctionKind& kinds::less_equal = WEFT_KIND(LessEqual);
const FunctionKind& kinds::where = WEFT_KIND(Where);
const FunctionKind& kinds::keep = WEFT_KIND(Keep);
const FunctionKind& kinds::weigh = WEFT_KIND(Weigh);
const FunctionKind& kinds::weigh_finite_slopes = WEFT_KIND(WeighFiniteSlopes);
const FunctionKind& kinds::finite_unless = WEFT_KIND(FiniteUnless);
const FunctionKind& kinds::maximum = WEFT_KIND(Maximum);
const FunctionKind& kinds::clip = WEFT_KIND(Clip);

namespace {

/// Zero and nonzero at the same places as `condition`, in another type.
Value as_mask(const Value& condition, DType dtype) {
  if (condition.dtype() == dtype) return condition;
  return unchecked_cast(1 - call(kinds::equal, {condition, 0}), dtype);
}

}  // namespace

Value where(const Traced& condition, const Operand& a, const Operand& b) {
  const CallSite site(condition.place);
  const Operand first = a.number && b.number ? condition.graph().constant(*a.number) : a;
  const Inputs sides = to_inputs("where", {first, b});
  return call(kinds::where, {as_mask(condition, sides[0].dtype()), sides[0], sides[1]});
}

Value keep(const Traced& x, const Traced& mask) {
  return call(kinds::keep, {x, as_mask(mask, x.dtype())});
}

Value weigh(const Traced& x, const Traced& weights) { return call(kinds::weigh, {x, weights}); }

Value weigh_finite_slopes(const Value& x, const Value& weights) {
  return call(kinds::weigh_finite_slopes, {x, weights});
}

Value finite_unless(const Value& x, const Value& mask) {
  return call(kinds::finite_unless, {x, as_mask(mask, x.dtype())});
}

Value maximum(const Operand& a, const Operand& b) { return call(kinds::maximum, {a, b}); }
Value minimum(const Operand& a, const Operand& b) { return call(WEFT_KIND(Minimum), {a, b}); }

Value clip(const Traced& x, const Operand& low, const Operand& high) {
  const CallSite site(x.place);
  if (low.number && high.number && !(*low.number <= *high.number))
    fail("clip: the lower bound {} is not at most the upper bound {}", *low.number, *high.number);
  return call(kinds::clip, {x, low, high});
}

}  // namespace weft
#endif
