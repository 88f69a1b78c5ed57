#pragma once

#include <weft/graph/format.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <utility>

namespace weft {

using Index = std::int64_t;

/// The one symbolic size: the number of rows that a program is fed.
inline constexpr Index batch = std::numeric_limits<Index>::min();

/// Lets braces hold any mix of integer types without narrowing.
struct Dimension {
  template <std::integral T>
  constexpr Dimension(T count)
      : size(std::cmp_greater(+count, std::numeric_limits<Index>::max())
                 ? std::numeric_limits<Index>::max()
                 : static_cast<Index>(count)) {}

  Index size;
};

/// An axis number; negative ones count from the end. Only integers convert to it, so
/// `max(x, 0.0)` does not compile.
struct Axis {
  template <std::integral T>
  constexpr Axis(T axis) : number(static_cast<int>(axis)) {}

  int number;
};

/// The sizes of a tensor's axes. Any of them may be `batch`.
class Shape {
 public:
  static constexpr int max_rank = 8;

  Shape() = default;
  Shape(std::initializer_list<Dimension> sizes);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] Index operator[](Axis axis) const { return begin()[resolve(axis)]; }
  [[nodiscard]] const Index* begin() const { return sizes_.data(); }
  [[nodiscard]] const Index* end() const { return begin() + rank_; }

  /// The axis counted from the front. Throws if there is no such axis.
  [[nodiscard]] int resolve(Axis axis) const;
  [[nodiscard]] bool has_batch() const;
  [[nodiscard]] bool batch_first() const { return rank_ > 0 && sizes_[0] == batch; }

  /// The number of elements. Throws if a size is `batch` or negative, or the product overflows.
  [[nodiscard]] Index size() const;

  /// The axes from `first` up to but not including `last`.
  [[nodiscard]] Shape axes(int first, int last) const;
  [[nodiscard]] Shape axes(int first) const { return axes(first, rank_); }
  [[nodiscard]] Shape with(Axis axis, Index size) const;
  [[nodiscard]] Shape with_batch(Index rows) const;

  void push_back(Index size);

  bool operator==(const Shape&) const = default;

 private:
  std::array<Index, max_rank> sizes_{};
  int rank_ = 0;
};

/// The axes of `front`, then those of `back`.
Shape join(Shape front, const Shape& back);

/// Whether NumPy's rules stretch `from` to exactly `to`.
bool broadcasts_to(const Shape& from, const Shape& to);

std::string size_to_string(Index size);
std::string to_string(const Shape& shape);

}  // namespace weft

template <>
struct fmt::formatter<weft::Shape> : weft::ToStringFormatter {};
