#pragma once

#include <weft/graph/codegen/code.hpp>
#include <weft/graph/expression/expression.hpp>

#include <set>

namespace weft::codegen {

/// Where each element of a sweep lies in a buffer.
struct Place {
  struct Stride {
    Index count = 1;
    Index step = 0;
  };

  std::size_t buffer = 0;
  DType dtype = DType::f32;
  Index offset = 0;
  /// The fewest nested loops that visit them, innermost first.
  std::vector<Stride> strides{};

  /// How many elements that of this position lies past the first.
  [[nodiscard]] Index distance(Index position) const;
  /// From one lane to the next.
  [[nodiscard]] Index step() const { return strides.empty() ? 0 : strides[0].step; }
};

/// The result of an earlier action of the same sweep, or a number, or memory.
using Source = std::variant<std::size_t, expression::Number, Place>;

/// A Call, a Convert or a Fold, on one vector of each source at a time.
struct Action {
  expression::Operation operation;
  DType dtype = DType::f32;
  std::vector<Source> sources{};
  /// A fold down columns keeps its totals here. One along rows has an element for each row.
  std::optional<Place> result{};
  /// For a fold along rows: a buffer that holds a vector for each row.
  std::optional<std::size_t> partials{};
  /// Whether the lanes past the end of a row may be stored, as nothing there is needed yet.
  bool may_spill = false;
};

/// One nest of loops over `size` positions.
struct Sweep {
  Index size = 1;
  /// The sizes of the nest's levels, its own included but not 1. Each divides the next.
  std::set<Index> bounds{};
  std::vector<Action> actions{};

  [[nodiscard]] Index row_length() const { return bounds.empty() ? 1 : *bounds.begin(); }
  /// How many positions to take at once, with registers of this size.
  [[nodiscard]] Index lanes(Index vector_bytes) const;
  /// About how many instructions each vector takes.
  [[nodiscard]] double weight() const;
  /// Whether divisions and square roots are most of that.
  [[nodiscard]] bool waits_for_the_divider() const;
};

/// An expression as loops over memory.
struct Sweeps {
  std::vector<Buffer> buffers;
  std::vector<Sweep> list;
  Index scratch_bytes = 0;

  /// About how many instructions run in all.
  [[nodiscard]] double weight(Index vector_bytes) const;
};

/// `terms` come from `rewrite`. Tables that they need go into the pool.
Sweeps form_sweeps(const expression::Expression& terms, Pool& pool);

}  // namespace weft::codegen
