#pragma once

#include <weft/graph/type.hpp>

#include <utility>
#include <vector>

namespace weft {

/// What the symbols stand for in one run: `Sizes{{batch, 24}, {steps, 200}}`.
class Sizes {
 public:
  /// For `batch` alone.
  Sizes(Index rows = 0) : rows_(rows) {}
  /// From symbols and their values.
  Sizes(std::initializer_list<std::pair<Size, Index>> values);

  /// \private For questions about a node that need some exact sizes, whichever they are.
  static Sizes typical(Index rows);

  /// Gives a symbol its value.
  void set(Size symbol, Index value);
  /// What `batch` stands for.
  [[nodiscard]] Index rows() const { return rows_; }

  /// The value of a size. Throws if one of its symbols has none.
  [[nodiscard]] Index of(Index size) const;
  /// The same for each size of a shape.
  [[nodiscard]] Shape of(const Shape& shape) const;
  /// The same for the shape of a type.
  [[nodiscard]] Type of(const Type& type) const { return {of(type.shape), type.dtype}; }

  /// Whether all symbols have the same values.
  bool operator==(const Sizes&) const = default;

 private:
  friend std::string to_string(const Sizes& sizes);

  Index rows_ = 0;
  /// In the order of the symbols.
  std::vector<std::pair<Index, Index>> others_;
  bool is_typical_ = false;
};

/// Such as "24 rows, steps = 200".
std::string to_string(const Sizes& sizes);

}  // namespace weft

template <>
struct fmt::formatter<weft::Sizes> : weft::detail::ToStringFormatter {};
