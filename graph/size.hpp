#pragma once

#include <weft/graph/format.hpp>

#include <concepts>
#include <cstdint>
#include <string>

namespace weft {

/// The type of sizes and positions.
using Index = std::int64_t;

/// A size that may be known only once a program is fed: `batch`, one from `Graph::symbol`, or a
/// formula of those, such as `batch * (steps - 1)`. Formulas that are equal as polynomials are the
/// same size.
///
/// It converts to the Index that stands for it in a Shape. Adding a number to that Index, or
/// multiplying it by one, gives what it should. For more, make it a Size again, as in
/// `Size(x.shape()[0]) * x.shape()[1]`; a shape refuses the result of other arithmetic.
class Size {
 public:
  /// From a number, or from a size of a Shape.
  constexpr explicit Size(Index size) : index_(size) {}

  /// No narrower type could stand for it.
  template <std::signed_integral T>
    requires(sizeof(T) == sizeof(Index))
  constexpr operator T() const {
    return index_;
  }

  /// Whether both are the same formula.
  bool operator==(const Size&) const = default;
  /// The same for a number, or for a size of a Shape.
  constexpr bool operator==(std::integral auto other) const {
    return index_ == static_cast<Index>(other);
  }

 private:
  Index index_;
};

/// The number of rows that a program is fed.
inline constexpr Size batch{Index{100'000'007} << 20};

/// Whether a size of a Shape is known only once a program is fed.
constexpr bool is_symbolic(Index size) { return size >= Index{1} << 45; }

/// The number, or the formula: "batch * steps".
std::string to_string(Size size);

namespace detail {

/// `a` and `b` under one of the signs + - * /.
Size calculate(char sign, Index a, Index b);

template <class T>
concept SizeOrInteger = std::same_as<T, Size> || std::integral<T>;

template <class A, class B>
concept SizeOperands =
    SizeOrInteger<A> && SizeOrInteger<B> && !(std::integral<A> && std::integral<B>);

inline std::string size_to_string(Index size) { return to_string(Size(size)); }

}  // namespace detail

/// The sum of two sizes.
template <class A, class B>
  requires detail::SizeOperands<A, B>
Size operator+(A a, B b) {
  return detail::calculate('+', static_cast<Index>(a), static_cast<Index>(b));
}
/// Their difference. Feeds that make the size of an axis negative are an error.
template <class A, class B>
  requires detail::SizeOperands<A, B>
Size operator-(A a, B b) {
  return detail::calculate('-', static_cast<Index>(a), static_cast<Index>(b));
}
/// Their product.
template <class A, class B>
  requires detail::SizeOperands<A, B>
Size operator*(A a, B b) {
  return detail::calculate('*', static_cast<Index>(a), static_cast<Index>(b));
}
/// Their quotient, rounded down.
template <class A, class B>
  requires detail::SizeOperands<A, B>
Size operator/(A a, B b) {
  return detail::calculate('/', static_cast<Index>(a), static_cast<Index>(b));
}

}  // namespace weft

template <>
struct fmt::formatter<weft::Size> : weft::detail::ToStringFormatter {};
