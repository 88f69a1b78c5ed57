// What functions are written in. A template over `Lanes` computes when it is given a Pack, which is
// one of Highway's vectors, and appends instructions to generated code when it is given a Recorded.
// This header is read once for each Highway target.
#if defined(WEFT_EXPRESSION_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_EXPRESSION_LANES
#undef WEFT_EXPRESSION_LANES
#else
#define WEFT_EXPRESSION_LANES
#endif

#include <weft/graph/codegen/recorded.hpp>
#include <weft/graph/kernels/simd.hpp>

#include <limits>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {

using expression::Primitive;
using expression::Relation;

template <class T>
struct Pack {
  using Element = T;

  HWY_INLINE explicit Pack(Vector<T> all) : vector(all) {}
  HWY_INLINE Pack(double number) : vector(splat(static_cast<T>(number))) {}

  template <Primitive primitive>
  static HWY_INLINE Pack apply(Pack a) {
    constexpr int places = std::numeric_limits<T>::digits - 1;
    if constexpr (primitive == Primitive::square_root) return Pack(hn::Sqrt(a.vector));
    if constexpr (primitive == Primitive::floor) return Pack(hn::Floor(a.vector));
    if constexpr (primitive == Primitive::shift_left) return of(hn::ShiftLeft<places>(a.bits()));
    if constexpr (primitive == Primitive::shift_right) return of(hn::ShiftRight<places>(a.bits()));
  }

  template <Primitive primitive>
  static HWY_INLINE Pack apply(Pack a, Pack b) {
    using enum Primitive;
    if constexpr (primitive == add) return Pack(a.vector + b.vector);
    if constexpr (primitive == subtract) return Pack(a.vector - b.vector);
    if constexpr (primitive == multiply) return Pack(a.vector * b.vector);
    if constexpr (primitive == divide) return Pack(a.vector / b.vector);
    if constexpr (primitive == bit_and) return Pack(hn::And(a.vector, b.vector));
    if constexpr (primitive == bit_and_not) return Pack(hn::AndNot(a.vector, b.vector));
    if constexpr (primitive == bit_or) return Pack(hn::Or(a.vector, b.vector));
    if constexpr (primitive == bit_xor) return Pack(hn::Xor(a.vector, b.vector));
    if constexpr (primitive == add_bits) return of(a.bits() + b.bits());
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    if constexpr (primitive == larger) return Pack(hn::Max(a.vector, b.vector));
    if constexpr (primitive == smaller) return Pack(hn::Min(a.vector, b.vector));
#else  // Elsewhere, Max and Min treat NaN in other ways.
    if constexpr (primitive == larger) return select<Relation::less>(b, a, a, b);
    if constexpr (primitive == smaller) return select<Relation::less>(a, b, a, b);
#endif
  }

  template <Primitive primitive>
  static HWY_INLINE Pack apply(Pack a, Pack b, Pack c) {
    return Pack(primitive == Primitive::multiply_add ? hn::MulAdd(a.vector, b.vector, c.vector)
                                                     : hn::NegMulAdd(a.vector, b.vector, c.vector));
  }

  template <Relation relation>
  static HWY_INLINE Pack select(Pack a, Pack b, Pack yes, Pack no) {
    return Pack(hn::IfThenElse(holds<relation>(a, b), yes.vector, no.vector));
  }

  template <Relation relation, class Rare>
  static HWY_INLINE Pack select_rarely(Pack a, Pack b, const Rare& yes, Pack no) {
    if (HWY_LIKELY(hn::AllFalse(Tag<T>(), holds<relation>(a, b)))) return no;
    return select<relation>(a, b, yes(), no);
  }

  template <class Function>
  static HWY_INLINE Pack each_lane(Pack a, Pack b) {
    std::array<T, lanes<T>> first{};
    std::array<T, lanes<T>> second{};
    store(a.vector, first.data());
    store(b.vector, second.data());
    codegen::call_on_lanes<T, Function>(first.data(), second.data(), lanes<T>);
    return Pack(load(first.data()));
  }

  Vector<T> vector;

 private:
  [[nodiscard]] HWY_INLINE auto bits() const {
    return hn::BitCast(hn::RebindToUnsigned<Tag<T>>(), vector);
  }
  template <class Bits>
  static HWY_INLINE Pack of(Bits bits) {
    return Pack(hn::BitCast(Tag<T>(), bits));
  }

  template <Relation relation>
  static HWY_INLINE hn::Mask<Tag<T>> holds(Pack a, Pack b) {
    if constexpr (relation == Relation::less) {
      return a.vector < b.vector;
    } else if constexpr (relation == Relation::equal) {
      return a.vector == b.vector;
    } else if constexpr (relation == Relation::unordered) {
      return hn::Or(hn::IsNaN(a.vector), hn::IsNaN(b.vector));
    } else if constexpr (std::integral<T>) {
      return hn::Not(b.vector < a.vector);
    } else {
      return a.vector <= b.vector;
    }
  }
};

template <class V>
concept Lanes = std::same_as<V, Pack<typename V::Element>> ||
                std::same_as<V, codegen::Recorded<typename V::Element>>;

/// The first of some types that is Lanes. The others may be plain numbers.
template <class... Types>
struct FirstLanes {};
template <class Other, class... Rest>
  requires std::is_arithmetic_v<Other>
struct FirstLanes<Other, Rest...> : FirstLanes<Rest...> {};
template <Lanes V, class... Rest>
struct FirstLanes<V, Rest...> {
  using Type = V;
};
template <class... Types>
using LanesOf = typename FirstLanes<Types...>::Type;

template <Primitive primitive, class... Arguments>
HWY_INLINE LanesOf<Arguments...> apply(Arguments... arguments) {
  using V = LanesOf<Arguments...>;
  return V::template apply<primitive>(V(arguments)...);
}

// clang-format off
#define WEFT_PRIMITIVE_OF_TWO(name, primitive)                                            \
  template <class A, class B>                                                             \
  HWY_INLINE LanesOf<A, B> name(A a, B b) { return apply<Primitive::primitive>(a, b); }
// clang-format on
WEFT_PRIMITIVE_OF_TWO(operator+, add)
WEFT_PRIMITIVE_OF_TWO(operator-, subtract)
WEFT_PRIMITIVE_OF_TWO(operator*, multiply)
WEFT_PRIMITIVE_OF_TWO(operator/, divide)
WEFT_PRIMITIVE_OF_TWO(operator&, bit_and)
WEFT_PRIMITIVE_OF_TWO(operator|, bit_or)
WEFT_PRIMITIVE_OF_TWO(operator^, bit_xor)
WEFT_PRIMITIVE_OF_TWO(bits_not_in, bit_and_not)
WEFT_PRIMITIVE_OF_TWO(larger, larger)
WEFT_PRIMITIVE_OF_TWO(smaller, smaller)
WEFT_PRIMITIVE_OF_TWO(add_bits, add_bits)
#undef WEFT_PRIMITIVE_OF_TWO

template <class A, class B, class C>
HWY_INLINE LanesOf<A, B, C> multiply_add(A a, B b, C c) {
  return apply<Primitive::multiply_add>(a, b, c);
}
/// c - a b.
template <class A, class B, class C>
HWY_INLINE LanesOf<A, B, C> multiply_subtract(A a, B b, C c) {
  return apply<Primitive::multiply_subtract>(a, b, c);
}
template <Lanes V>
HWY_INLINE V shift_into_exponent(V x) {
  return apply<Primitive::shift_left>(x);
}
template <Lanes V>
HWY_INLINE V shift_out_of_exponent(V x) {
  return apply<Primitive::shift_right>(x);
}

template <Lanes V>
HWY_INLINE V operator-(V x) {
  if constexpr (std::integral<typename V::Element>) {
    return 0 - x;
  } else {
    return x ^ -0.0;
  }
}
/// Only the sign bit of `x`.
template <Lanes V>
HWY_INLINE V sign_bit(V x) {
  return x & -0.0;
}
template <Lanes V>
HWY_INLINE V magnitude(V x) {
  if constexpr (std::integral<typename V::Element>) {
    return larger(x, -x);
  } else {
    return bits_not_in(-0.0, x);
  }
}
/// `x`, which is not negative, with the sign of `model`.
template <Lanes V>
HWY_INLINE V with_sign_of(V x, V model) {
  return x | sign_bit(model);
}

/// A comparison is good only for a choice, so no back end needs registers for masks.
template <class V, Relation relation>
struct Comparison {
  V a;
  V b;
};

template <class A, class B>
HWY_INLINE Comparison<LanesOf<A, B>, Relation::less> operator<(A a, B b) {
  return {LanesOf<A, B>(a), LanesOf<A, B>(b)};
}
template <class A, class B>
HWY_INLINE Comparison<LanesOf<A, B>, Relation::less> operator>(A a, B b) {
  return b < a;
}
template <class A, class B>
HWY_INLINE Comparison<LanesOf<A, B>, Relation::less_equal> operator<=(A a, B b) {
  return {LanesOf<A, B>(a), LanesOf<A, B>(b)};
}
template <class A, class B>
HWY_INLINE Comparison<LanesOf<A, B>, Relation::equal> equals(A a, B b) {
  return {LanesOf<A, B>(a), LanesOf<A, B>(b)};
}
template <Lanes V>
HWY_INLINE Comparison<V, Relation::unordered> either_is_nan(V a, V b) {
  return {a, b};
}

template <class V, Relation relation, class Yes, class No>
HWY_INLINE V choose(Comparison<V, relation> test, Yes yes, No no) {
  if constexpr (relation == Relation::unordered && std::integral<typename V::Element>) {
    return V(no);
  } else {
    return V::template select<relation>(test.a, test.b, V(yes), V(no));
  }
}

/// The same, but `yes()` is computed only for a vector in which some lane needs it.
template <class V, Relation relation, class Rare>
HWY_INLINE V choose_rarely(Comparison<V, relation> test, const Rare& yes, V no) {
  return V::template select_rarely<relation>(test.a, test.b, yes, no);
}

/// Calls a function of two numbers for each lane. It must capture nothing and never throw.
template <Lanes V, class Function>
HWY_INLINE V each_lane(V a, V b, Function /*function*/) {
  return V::template each_lane<Function>(a, b);
}

/// `x`. In scalar.hpp, it keeps a user's flags from regrouping the sums around it.
template <Lanes V>
HWY_INLINE V as_rounded(V x) {
  return x;
}

template <Lanes V>
using ElementOf = typename V::Element;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
