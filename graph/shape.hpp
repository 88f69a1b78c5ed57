#pragma once

#include <weft/graph/size.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <utility>

namespace weft {

namespace detail {

/// Lets braces hold any mix of integer types without narrowing.
struct Dimension {
  template <std::integral T>
  constexpr Dimension(T count)
      : size(std::cmp_greater(+count, std::numeric_limits<Index>::max())
                 ? std::numeric_limits<Index>::max()
                 : static_cast<Index>(count)) {}
  constexpr Dimension(Size symbolic) : size(symbolic) {}

  Index size;
};

}  // namespace detail

/// An axis number; negative ones count from the end. Only integers convert to it, so
/// `max(x, 0.0)` does not compile.
struct Axis {
  /// From any integer.
  template <std::integral T>
  constexpr Axis(T axis) : number(static_cast<int>(axis)) {}

  int number;  ///< As it was given.
};

/// The sizes of a tensor's axes. Any of them may be symbolic; see Size.
class Shape {
 public:
  static constexpr int max_rank = 8;  ///< The most axes that a shape can have.

  /// A scalar's.
  Shape() = default;
  /// From sizes in braces, such as `{batch, 3}`.
  Shape(std::initializer_list<detail::Dimension> sizes);

  /// The number of axes.
  [[nodiscard]] int rank() const { return rank_; }
  /// The size of an axis. Throws if there is none.
  [[nodiscard]] Index operator[](Axis axis) const { return begin()[resolve(axis)]; }
  /// The first size.
  [[nodiscard]] const Index* begin() const { return sizes_.data(); }
  /// Past the last size.
  [[nodiscard]] const Index* end() const { return begin() + rank_; }

  /// The axis counted from the front. Throws if there is no such axis.
  [[nodiscard]] int resolve(Axis axis) const;
  /// Whether any size is symbolic.
  [[nodiscard]] bool has_symbols() const;
  /// Whether any size is `batch`, or a formula of it.
  [[nodiscard]] bool has_batch() const;
  /// Whether the first size is `batch`.
  [[nodiscard]] bool batch_first() const { return rank_ > 0 && sizes_[0] == batch; }

  /// The number of elements. Throws if a size is symbolic or negative, or the product overflows.
  [[nodiscard]] Index size() const;
  /// The number of elements, which may be symbolic.
  [[nodiscard]] Size elements() const;

  /// The axes from `first` up to but not including `last`.
  [[nodiscard]] Shape axes(int first, int last) const;
  /// The axes from `first` on.
  [[nodiscard]] Shape axes(int first) const { return axes(first, rank_); }
  /// A copy with another size on one axis.
  [[nodiscard]] Shape with(Axis axis, Index size) const;
  /// A copy with `rows` in place of each `batch`.
  [[nodiscard]] Shape with_batch(Index rows) const;

  /// Adds a last axis. Throws past `max_rank`.
  void push_back(Index size);

  /// Whether all sizes are equal.
  bool operator==(const Shape&) const = default;

 private:
  std::array<Index, max_rank> sizes_{};
  int rank_ = 0;
};

/// The axes of `front`, then those of `back`.
Shape join(Shape front, const Shape& back);

/// Whether NumPy's rules stretch `from` to exactly `to`.
bool broadcasts_to(const Shape& from, const Shape& to);

/// Such as "[batch, 19]".
std::string to_string(const Shape& shape);

}  // namespace weft

template <>
struct fmt::formatter<weft::Shape> : weft::detail::ToStringFormatter {};
